package tracefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors/trace"
)

func send(t *trace.Trace, sink trace.Sink) {
	for _, o := range t.Objects {
		sink.AddObject(o)
	}
	for _, s := range t.Steps {
		sink.AddStep(s)
	}
	for _, f := range t.Findings {
		sink.AddFinding(f)
	}
}

func encode(t require.TestingT, tr *trace.Trace) []byte {
	var out bytes.Buffer
	w := NewWriter(&out)
	send(tr, w)
	require.NoError(t, w.Finish(Info{Program: "p", Token: "1.x"}))
	return out.Bytes()
}

func small() *trace.Trace {
	site := trace.Site{File: "p.litmus", Line: 5}
	return &trace.Trace{
		Objects: []trace.Object{{ID: 1, Kind: trace.Thread, Name: "main"}, {ID: 2, Kind: trace.Stream, Name: "a"}},
		Steps: []trace.Step{
			{Index: 0, Agent: 1, Op: trace.OpLaunch, Phase: trace.Call, Site: site, Enqueued: []trace.Item{{ID: 1, Stream: 2}}},
			{Index: 1, Agent: 2, Op: trace.OpLaunch, Phase: trace.Run, Item: 1, Edges: []trace.Edge{{Kind: trace.EdgeIssue}}},
		},
		Findings: []trace.Finding{
			{Kind: trace.Assert, Summary: "false"},
			{Kind: trace.Race, Parties: []trace.Party{{Role: "write", Site: site, Step: 1}}},
		},
	}
}

// fill draws every field under v, so that one that the format forgets fails the test.
func fill(t *rapid.T, v reflect.Value, objects int) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[trace.ID]():
		v.SetInt(int64(rapid.IntRange(1, objects).Draw(t, "id")))
	case v.Type() == reflect.TypeFor[trace.Stack]():
		var frames []trace.Frame
		fill(t, reflect.ValueOf(&frames).Elem(), objects)
		v.Set(reflect.ValueOf(trace.NewStack(frames...)))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fill(t, v.Field(i), objects)
		}
	case kind == reflect.Slice:
		for i := range rapid.IntRange(0, 2).Draw(t, "len") {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			fill(t, v.Index(i), objects)
		}
	case kind == reflect.Pointer:
		if rapid.Bool().Draw(t, "set") {
			v.Set(reflect.New(v.Type().Elem()))
			fill(t, v.Elem(), objects)
		}
	case kind == reflect.String:
		v.SetString(string(rapid.SliceOfN(rapid.Byte(), 0, 4).Draw(t, "text")))
	case kind == reflect.Bool:
		v.SetBool(rapid.Bool().Draw(t, "bool"))
	case v.CanUint():
		v.SetUint(rapid.Uint64().Draw(t, "uint"))
	default:
		v.SetInt(rapid.Int64().Draw(t, "int"))
	}
}

func TestEveryFieldSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := trace.Trace{Objects: make([]trace.Object, 3), Steps: make([]trace.Step, 3), Findings: make([]trace.Finding, 3)}
		for i := range 3 {
			o, s := &want.Objects[i], &want.Steps[i]
			fill(t, reflect.ValueOf(o).Elem(), 3)
			fill(t, reflect.ValueOf(s).Elem(), 3)
			fill(t, reflect.ValueOf(&want.Findings[i]).Elem(), 3)
			o.ID, s.Index = trace.ID(i+1), i
			want.Findings[i].Repeats = i
			if i == 0 {
				s.Edges = nil
			}
			for j := range s.Edges {
				s.Edges[j].From = rapid.IntRange(0, i-1).Draw(t, "from")
			}
		}
		got, err := Read(bytes.NewReader(encode(t, &want)))
		require.NoError(t, err)
		require.Equal(t, want, got.Trace)
		require.Equal(t, Info{Program: "p", Token: "1.x"}, got.Info)
	})
}

func TestTextsSurviveAFreshTable(t *testing.T) {
	var want trace.Trace
	for i := range maxRemembered + 10 {
		want.AddObject(trace.Object{ID: trace.ID(i + 1), Kind: trace.Event, Name: strconv.Itoa(i)})
	}
	got, err := Read(bytes.NewReader(encode(t, &want)))
	require.NoError(t, err)
	assert.Equal(t, want.Objects, got.Objects)
}

func TestFixesFindTheirFindings(t *testing.T) {
	var out bytes.Buffer
	w := NewWriter(&out)
	send(small(), w)
	later := small().Findings[1]
	later.Parties[0].Step = 7
	w.AddFix(later, "wait")
	w.AddFix(trace.Finding{Kind: trace.Race}, "of another execution")
	require.NoError(t, w.Finish(Info{}))
	f, err := Read(&out)
	require.NoError(t, err)
	assert.Equal(t, map[int]string{1: "wait"}, f.Fixes)
}

func TestSourceIsKeptAroundNamedLines(t *testing.T) {
	onDisk := filepath.Join(t.TempDir(), "é.go")
	require.NoError(t, os.WriteFile(onDisk, []byte("\ufeffone\r\n"+strings.Repeat("é", 600)), 0o600))
	tr := small()
	tr.Objects[0].Site = trace.Site{File: onDisk, Line: 1}
	tr.Objects[1].Site = trace.Site{File: "gone.go", Line: 1}
	var out bytes.Buffer
	w := NewWriter(&out)
	w.SetSource("p.litmus", "1\n2\n3\n4\n5\n6\n7\n8\n")
	send(tr, w)
	require.NoError(t, w.Finish(Info{}))

	want := map[trace.Site]string{{File: onDisk, Line: 1}: "one", {File: onDisk, Line: 2}: strings.Repeat("é", 500) + "…"}
	for line := 3; line <= 7; line++ {
		want[trace.Site{File: "p.litmus", Line: line}] = strconv.Itoa(line)
	}
	f, err := Read(&out)
	require.NoError(t, err)
	assert.Equal(t, want, f.Source)
}

func TestEveryPrefixIsTruncated(t *testing.T) {
	data := encode(t, small())
	for n := 1; n < len(data); n++ {
		_, err := Read(bytes.NewReader(data[:n]))
		require.ErrorIs(t, err, ErrTruncated, "%d bytes", n)
	}
}

func TestEveryChangedByteIsDamage(t *testing.T) {
	data := encode(t, small())
	for at := len(magic) + 2; at < len(data); at++ {
		changed := bytes.Clone(data)
		changed[at] ^= 0x41
		_, err := Read(bytes.NewReader(changed))
		if inEndMarker := at == len(data)-6 || at == len(data)-5; inEndMarker {
			require.ErrorIs(t, err, ErrTruncated)
		} else {
			require.ErrorIs(t, err, ErrDamaged, "byte %d", at)
		}
	}
}

// seal makes a file with a good checksum out of any records.
func seal(records []byte) []byte {
	data := append([]byte(magic+"1\n"), records...)
	sum := crc32.Checksum(data, castagnoli)
	return binary.LittleEndian.AppendUint32(append(data, tagEnd, 4), sum)
}

func TestRefusalsSayWhy(t *testing.T) {
	forward := small()
	forward.Steps[1].Edges[0].From = 1
	stranger := small()
	stranger.Steps[1].Event = 9
	for _, c := range []struct {
		data string
		is   error
		says string
	}{
		{"", ErrForeign, "empty"},
		{"stream a\nsync a\n", ErrForeign, "not a streamsim trace"},
		{"streamsim trace 2\nanything", ErrNewer, "format 2, and this one reads up to 1"},
		{"streamsim trace 1\r\n", ErrDamaged, "line endings"},
		{"streamsim trace one\n", ErrDamaged, "no version"},
		{string(encode(t, small())) + "xy", ErrDamaged, "2 bytes follow its end"},
		{string(encode(t, forward)), ErrDamaged, "step 1 has an edge from no earlier step"},
		{string(encode(t, stranger)), ErrDamaged, "no object 9"},
		{string(seal([]byte{tagInfo, 2, 8, 8})), ErrDamaged, "no text 4"},
		{string(seal([]byte{tagFinding, 3, 0, 0, 100})), ErrDamaged, "no room for a list of 50"},
		{string(seal(bytes.Repeat([]byte{tagStep, 0}, maxSteps+1))), ErrTooLarge, "10000000 steps"},
	} {
		path := filepath.Join(t.TempDir(), "x.trace")
		require.NoError(t, os.WriteFile(path, []byte(c.data), 0o600))
		_, err := Open(path)
		assert.ErrorIs(t, err, c.is)
		assert.ErrorContains(t, err, c.says)
		assert.ErrorContains(t, err, path)
	}
}

func TestUnknownRecordsAreSkipped(t *testing.T) {
	f, err := Read(bytes.NewReader(seal([]byte{'?', 1, 0, tagText, 1, 'p', tagInfo, 3, 2, 0, 9})))
	require.NoError(t, err)
	assert.Equal(t, "p", f.Program)
}

func TestTheFileAppearsOnlyWhenFinished(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "x.trace")
	require.NoError(t, os.WriteFile(path, []byte("earlier"), 0o600))
	start := func() *Writer {
		w, err := Create(path)
		require.NoError(t, err)
		send(small(), w)
		return w
	}

	start().Discard()
	tooLong := start()
	tooLong.counts.steps = maxSteps
	tooLong.AddStep(small().Steps[0])
	require.ErrorIs(t, tooLong.Finish(Info{}), ErrTooLarge)
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "earlier", string(kept))

	w := start()
	require.NoError(t, w.Finish(Info{}))
	w.Discard()
	f, err := Open(path)
	require.NoError(t, err)
	assert.Equal(t, *small(), f.Trace)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

type fullDisk struct{}

var errFull = errors.New("no space left")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestAFailedWriteIsReported(t *testing.T) {
	w := NewWriter(fullDisk{})
	send(small(), w)
	assert.ErrorIs(t, w.Finish(Info{}), errFull)
}

// FuzzRead also seals its input, as the checksum would keep the fuzzer out of the decoder.
func FuzzRead(f *testing.F) {
	whole := encode(f, small())
	f.Add(whole)
	f.Add(whole[len(magic)+2 : len(whole)-6])
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, data := range [][]byte{data, seal(data)} {
			file, err := Read(bytes.NewReader(data))
			if err != nil {
				continue
			}
			var out bytes.Buffer
			w := NewWriter(&out)
			send(&file.Trace, w)
			clear(w.enc.sites) // the input must not choose files to read
			require.NoError(t, w.Finish(file.Info))
			again, err := Read(&out)
			require.NoError(t, err)
			require.Equal(t, file.Trace, again.Trace)
		}
	})
}

func TestLaterNamesAndRepeatsSurvive(t *testing.T) {
	var out bytes.Buffer
	want, w := small(), NewWriter(&out)
	send(want, w)
	want.Rename(2, "upload")
	w.Rename(2, "upload")
	want.Findings[1].Repeats = 39
	w.AddFix(want.Findings[1], "")
	require.NoError(t, w.Finish(Info{}))
	got, err := Read(&out)
	require.NoError(t, err)
	assert.Equal(t, *want, got.Trace)
}

func TestAStackIsStoredOnce(t *testing.T) {
	tr := small()
	frames := make([]trace.Frame, trace.MaxDepth)
	for i := range frames {
		frames[i] = trace.Frame{Function: "descend", Line: i}
	}
	tr.Steps[0].Stack = trace.NewStack(frames...)
	once := len(encode(t, tr))
	tr.Steps[1].Stack, tr.Findings[1].Parties[0].Stack = tr.Steps[0].Stack, trace.NewStack(frames[1:]...)
	assert.Less(t, len(encode(t, tr)), once+8)
}
