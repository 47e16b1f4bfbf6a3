package litmus

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func parse(t testing.TB, text string) *File {
	t.Helper()
	f, err := Parse("t.litmus", strings.NewReader(text))
	require.NoError(t, err)
	return f
}

// corpus returns the paths of the files in testdata.
func corpus(t testing.TB) []string {
	t.Helper()
	paths, err := filepath.Glob("testdata/*/*.litmus")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func readText(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

const everyForm = `# Every form.
#
#  Indented.
devices 4
allow race
option rules strict
option stalls on
option grain message
option leaks on
option uninitialized on
option faults 2
option capacity 4096
expect ok
expect use-after-free
expect outcomes r=0 s=-1 | r=1 s=2
expect executions 3
device 1
stream a
stream b blocking high
event e
buffer x
buffer len len 4 pinned
buffer pinned pageable
buffer m managed
buffer o len 2 on a
alloc p len 2 on default
alloc q pinned
comm c ranks 2
launch x = 1, len[0:2] = len[2:4] * -3 - r + x[0] on a
copy x = len[1] on a
copy x = len[1]
record e on a
wait e on b
sync
sync default
query r = e
read s = len[3]
write len = -9223372036854775808
assert r <= 1
capture g on a {
  allreduce c x on a
}
replay g on a
thread t {
  lock k
  repeat 2 {
    if r != 0 {
      signal f
    } else {
      await f
    }
  }
  unlock k
}
callback on b {
}
join t
record_stream p on b
release p
free o on a
free x
destroy a
`

func TestPrintingRoundTrips(t *testing.T) {
	assert.Equal(t, everyForm, parse(t, everyForm).String())
	for _, path := range corpus(t) {
		f := parse(t, readText(t, path))
		again, err := f.Renumber()
		require.NoError(t, err, path)
		assert.Equal(t, f.Body, again.Body, path)
		assert.Equal(t, f.String(), again.String(), path)
	}
}

func TestParseBuildsTheTree(t *testing.T) {
	f := parse(t, "stream a\n\nif r > -2 {\n\tlaunch x[1:3] = y - 2 * z[4] on DEFAULT\n}\n")
	value := Whole("y").Expr().Join(Minus, Int(2)).Join(Times, Place{"z", 4, 5}.Expr())
	assert.Equal(t, Block{
		Stream{Pos: Pos{1, 1}, Name: "a"},
		If{Pos: Pos{3, 1}, Cond: Cond{"r", Greater, -2}, Then: Block{
			Launch{Pos{4, 2}, []Assign{{Place{"x", 1, 3}, value}}, Default},
		}},
	}, f.Body)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const plain = "expect use-after-free\nstream café\nif r == 1 {\n  launch x[0:2] = y - 1, y = 2 on café\n} else {\n  sync\n}\n"
	encode := func(e encoding.Encoding) string {
		text, err := e.NewEncoder().String(plain)
		require.NoError(t, err)
		return text
	}
	for name, text := range map[string]string{
		"CRLF":                strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(plain, "\n", "\r"),
		"byte-order mark":     "\ufeff" + plain,
		"no last newline":     strings.TrimSuffix(plain, "\n"),
		"tabs":                strings.ReplaceAll(plain, " ", "\t"),
		"non-breaking spaces": strings.ReplaceAll(plain, " ", "\u00a0"),
		"zero-width spaces":   strings.ReplaceAll(plain, " ", "\u200b "),
		"decomposed accent":   strings.Replace(plain, "é", "e\u0301", 1),
		"Latin-1 comment":     plain + "# caf\xe9\n",
		"capitals and spaces": "EXPECT Use-After-Free\nSTREAM café\nIf r==1{\nLAUNCH x [ 0 : 2 ]=y-1,y=2 ON café # no\n}ELSE{\nSync\n}",
		"UTF-16LE":            encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE":            encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
	} {
		t.Run(name, func(t *testing.T) {
			f := parse(t, text)
			assert.Equal(t, plain, f.String())
			assert.IsType(t, Sync{}, f.At(6))
		})
	}
}

func TestSyntaxErrors(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"lunch x", `1:1: expected a statement, found "lunch"`},
		{"stream", `1:7: expected the name of a stream, found the end of the line`},
		{"stream default", `1:8: expected the name of a stream, found "default"`},
		{"event on", `1:7: expected the name of an event, found "on"`},
		{"stream a low", `1:10: expected "blocking", "high" or the end of the line, found "low"`},
		{"stream é é", `1:10: expected "blocking"`},
		{"buffer x len 0", `1:14: expected a length from 1 to the limit of`},
		{"buffer x len 2 host", `1:16: expected "pinned", "pageable", "managed", "on" or the end`},
		{"alloc x", `1:8: expected "on" or "pinned"`},
		{"launch x = 1  # where?", `1:13: expected "+", "-", "*", "," or "on", found the end of the line`},
		{"launch x = (1) on a", `1:12: expected an integer, a place or a register, found "("`},
		{"launch x = 1 + on a", `1:16: expected an integer, a place or a register, found "on"`},
		{"launch x = y – 1 on a", `1:14: expected "+", "-", "*", "," or "on", found "–" (U+2013, not an ASCII character)`},
		{"write x = 9223372036854775808", `1:11: expected an integer from`},
		{"write x[2:2] = 1", `1:11: expected an end index from 3`},
		{"write x[-1] = 1", `1:9: expected an index from 0`},
		{"write x[1 = 1", `1:11: expected "]", found "="`},
		{"copy x = y a", `1:12: expected "on" or the end of the line`},
		{"assert r = 1", `1:10: expected a comparison`},
		{"stream caf\xe9", `1:11: expected "blocking", "high" or the end of the line, found the byte 0xE9, which is not UTF-8`},
		{"sync \x1b[2J", `1:6: expected the name of a stream or an event, found "\x1b"`},
		{"\x7fELF\x02\x00", `1:1: expected text, found a NUL byte`},
		{"s\x00y\x00n\x00c\x00", `1:1: expected text, found a NUL byte: if this is not a binary file, save it as UTF-8`},
		{"buffer in-1", `1:10: expected "len", `},
		{"buffer 1", `1:8: expected the name of a buffer, found "1"`},
		{"stream a -b", `1:10: expected "blocking", `},
		{"sync\n}", `2:1: expected a statement, found a "}" that closes no block`},
		{"sync\nrepeat 2 {\nsync\n", `2:10: expected a "}" to close this block`},
		{"repeat 2 { sync }", `1:12: expected the end of the line, found "sync"`},
		{"repeat 2 {\n} else {\n}", `2:3: expected the end of the line, found "else"`},
		{"thread t {\n  devices 3\n}", `2:3: expected a statement, found "devices", which belongs outside every block`},
		{"devices 2\ndevices 3", `2:1: expected one "devices" line, but line 1 is another`},
		{"option colour on", `1:8: expected an option (rules, `},
		{"option rules lax", `1:14: expected "driver" or "strict" for rules, found "lax"`},
		{"option faults many", `1:15: expected a number from 0`},
		{"expect use-after", `1:8: expected ok, outcomes, executions or a kind of finding`},
		{"expect outcomes r=1 r=2", `1:21: expected "|" or another register`},
		{"expect outcomes r=1 | s=2", `1:23: expected this outcome to name the same registers`},
		{"devices 4097", `1:9: expected a number of devices from 1 to the limit of 4096`},
		{"repeat 50000001 {\n}", `1:8: expected a count from 0 to the limit of 50000000`},
		{strings.Repeat("repeat 1 {\n", 300), `257:10: blocks are nested more deeply than the limit of 256`},
		{strings.Repeat("x", 2<<20), `1:1: the line is longer than the limit`},
		{strings.Repeat("\n", maxLines+1), `4000001:1: the file has more lines than the limit`},
	} {
		_, err := Parse("t.litmus", strings.NewReader(c.text))
		var mistake *Error
		if assert.ErrorAs(t, err, &mistake, quote(c.text)) {
			assert.ErrorContains(t, err, "t.litmus:"+c.want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	_, err := Parse("t.litmus", endless{})
	assert.ErrorContains(t, err, "larger than the limit of 64 MiB")
}

func TestEditsGoByTheOriginalLines(t *testing.T) {
	const text = "stream a\nrepeat 2 {\n  sync a\n  sync\n}\n"
	f := parse(t, text)
	edited := f.InsertBefore(3, Wait{Event: "e", Stream: "a"}).Delete(4)
	assert.Equal(t, "stream a\nrepeat 2 {\n  wait e on a\n  sync a\n}\n", edited.String())
	assert.Equal(t, text, f.String())

	edited, err := edited.Renumber()
	require.NoError(t, err)
	assert.Equal(t, Sync{Pos{4, 3}, "a"}, edited.At(4))
	assert.Equal(t, "  sync a", edited.Source(4))
	assert.Nil(t, edited.At(5))
}
