package translate

import "fmt"

var warpRules = rules{
	"bar":     (*instruction).barrier,
	"barrier": (*instruction).barrier,
	"shfl":    (*instruction).shuffle,
	"vote":    (*instruction).vote,
	"match":   (*instruction).match,
	"redux":   (*instruction).reduce,
	"activemask": func(in *instruction) {
		in.traits |= mayWait
		in.set(in.takeType([]string{"b32"}), "streamsimActiveLanes(self, %s)", in.site())
	},
}

// acrossWarp returns a call in which the lanes of the operand at mask wait for each other.
func (in *instruction) acrossWarp(operation string, mask int, value, source string) string {
	in.need("sync")
	in.traits |= mayWait
	return fmt.Sprintf("acrossWarp(self, streamsim%s, %s, %s, %s)", operation, in.get(mask, "u32"), value, source)
}

var tallies = map[string]string{"popc": "tally & 0xffff", "and": "(tally & 0xffff) == tally >> 16", "or": "(tally & 0xffff) != 0"}

func (in *instruction) barrier() {
	if in.has("warp") {
		in.do("%s;", in.acrossWarp("Vote", 0, "0", "0"))
		return
	}
	in.take("cta")
	in.take("aligned")
	in.traits |= mayWait
	kind := in.need("sync", "arrive", "red")
	first, count, threads, vote := 0, len(in.Operands), "0", "0"
	if kind == "red" { // It has a result before the usual operands, and a vote after them.
		first, count = 1, count-2
		vote = in.get(max(count, 1)+1, "pred")
	}
	if count > 1 {
		threads = in.get(first+1, "u32")
	}
	in.do("giveWay(self, streamsimArriveAtBarrier(self, %s, %s, %s, %d));", in.get(first, "u32"), threads, vote, flag(kind != "arrive"))
	if kind == "red" {
		in.do("u32 tally = streamsimTally(self, %s);", in.get(first, "u32"))
		tally := tallies[in.need("popc", "and", "or")]
		in.set(in.takeType([]string{"u32", "pred"}), "%s", tally)
	}
}

func (in *instruction) shuffle() {
	in.need("b32")
	in.bind("u32", "u32", "u32")
	in.do("int lane = self->rank %% 32, source = sourceLane(shuffle_%s, lane, b, c);", in.need("up", "down", "bfly", "idx"))
	value, inRange := in.results()
	in.write(value, "u32", in.acrossWarp("Shuffle", 4, "a", "source < 0 ? lane : source"))
	in.write(inRange, "pred", "source >= 0")
}

var verdicts = map[string]string{"ballot": "yes", "any": "yes != 0", "all": "yes == present", "uni": "yes == 0 || yes == present"}

func (in *instruction) vote() {
	in.do("u64 votes = %s; u32 yes = votes, present = votes >> 32;", in.acrossWarp("Vote", 2, in.get(1, "pred"), "0"))
	verdict := verdicts[in.need("ballot", "any", "all", "uni")]
	in.set(in.takeType([]string{"b32", "pred"}), "%s", verdict)
}

func (in *instruction) match() {
	in.do("u64 votes = %s; u32 same = votes, present = votes >> 32;", in.acrossWarp("Match", 2, in.get(1, in.takeType(longBits)), "0"))
	lanes, alike := in.results()
	if in.need("any", "all") == "all" {
		in.do("if (same != present) same = 0;")
		in.write(alike, "pred", "same != 0")
	}
	in.write(lanes, "u32", "same")
}

var reductions = map[string]string{"add": "Sum", "min": "Min", "max": "Max", "and": "And", "or": "Or", "xor": "Xor"}

// reduce relies on the runtime to compare its values as signed ones of 64 bits.
func (in *instruction) reduce() {
	operation, t := reductions[in.need("add", "min", "max", "and", "or", "xor")], in.takeType([]string{"u32", "s32", "b32"})
	in.set(t, "%s", in.acrossWarp(operation, 2, in.get(1, t), "0"))
}
