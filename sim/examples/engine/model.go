package engine

import "github.com/streamsim/streamsim/api"

// A rank is one device's share of the model.
type rank struct {
	copy, compute             *api.Stream
	uploaded                  [2]*api.Event
	input, kv, logits, tokens api.Buffer[int64]
	step                      *api.Graph // attention, an all-reduce, and sampling
}

const vocabulary = 97

// attend makes a token depend on the request, the position, and every rank's KV.
func attend(kv, last, id, position int64, rank int) int64 {
	if position == 0 {
		kv, last = 0, id
	}
	return (kv*3 + last*int64(rank+1) + position) % 1009
}

// Reference returns the tokens that a request must get.
func Reference(id int, config Config) (tokens []int64) {
	kv, last := make([]int64, config.Devices), int64(0)
	for position := range config.Steps {
		var sum int64
		for rank := range kv {
			kv[rank] = attend(kv[rank], last, int64(id+1), int64(position), rank)
			sum += kv[rank]
		}
		last = sum % vocabulary
		tokens = append(tokens, last)
	}
	return tokens
}

func newRanks(h *api.Host, config Config) (ranks []*rank) {
	var devices []*api.Device
	for i := range config.Devices {
		d := h.Device(i)
		devices = append(devices, d)
		ranks = append(ranks, &rank{
			copy: d.NewStream(named("copy", i)), compute: d.NewStream(named("compute", i)),
			uploaded: [2]*api.Event{d.NewEvent(), d.NewEvent()},
			input:    api.MustAlloc[int64](d, 2*config.Slots, named("input", i)),
			kv:       api.MustAlloc[int64](d, config.Slots, named("kv", i)),
			logits:   api.MustAlloc[int64](d, config.Slots, named("logits", i)),
			tokens:   api.MustAlloc[int64](d, config.Slots, named("tokens", i)),
		})
	}
	captureStep(h, ranks, api.NewComm(h, devices))
	return ranks
}

func captureStep(h *api.Host, ranks []*rank, comm *api.Comm) {
	for i, r := range ranks {
		_ = r.compute.BeginCapture(api.CaptureGlobal)
		r.compute.Launch("attention", func(k *api.Kernel) { r.attention(k, i) })
	}
	_ = h.Group(func() error {
		for _, r := range ranks {
			_ = api.AllReduce(comm, r.compute, r.logits, r.logits, api.Sum)
		}
		return nil
	})
	for i, r := range ranks {
		r.compute.Launch("sample", r.sample)
		r.step = must(r.compute.EndCapture(named("decode", i)))
	}
}

func (r *rank) attention(k *api.Kernel, index int) {
	input, logits := r.input.Read(k), r.logits.Write(k)
	for slot := range logits {
		logits[slot] = 0
		id, position := input[2*slot], input[2*slot+1]
		if id != 0 {
			kv := r.kv.Slice(slot, slot+1).Write(k)
			kv[0] = attend(kv[0], r.tokens.Slice(slot, slot+1).Read(k)[0], id, position, index)
			logits[slot] = kv[0]
		}
	}
}

func (r *rank) sample(k *api.Kernel) {
	tokens := r.tokens.Write(k)
	for slot, logit := range r.logits.Read(k) {
		tokens[slot] = logit % vocabulary
	}
}
