package scheduler

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var sampleToken = Token{
	Version:  1,
	Options:  []uint64{5, 1, 8},
	Schedule: Schedule{base: baseRandom, seed: 1 << 40, departures: []departure{{3, uint64(Main.Child(2))}, {300, 1}}},
	Steps:    1000, Checksum: 0x1abcde,
}

// Saved tokens depend on every value here.
func TestVersion1IsFrozen(t *testing.T) {
	assert.Equal(t, "1.0c2g2203g2081040401062n8080yg1yyz5n6yj0", sampleToken.String())
	assert.Equal(t, []ID{0b1_1, 0b1_010, 0b1_011, 0b1_010_00100}, []ID{Main.Child(1), Main.Child(2), Main.Child(3), Main.Child(2).Child(4)})
	random, draws := Random(42), []int{}
	for range 6 {
		draws = append(draws, random.Choose(1000))
	}
	assert.Equal(t, []int{156, 905, 288, 164, 383, 860}, draws)
}

func TestATokenSurvivesItsTextInAnyCase(t *testing.T) {
	for _, token := range []Token{{Version: TokenVersion}, sampleToken} {
		got, err := ParseToken(" " + strings.ToUpper(token.String()) + "\r\n")
		require.NoError(t, err)
		assert.Equal(t, token, got)
	}
}

func TestABadTokenSaysWhatIsWrong(t *testing.T) {
	text := sampleToken.String()
	for bad, want := range map[string]string{"": "not a replay token", "k3x9": "not a replay token", "2" + text[1:]: "damaged", "3" + text[1:]: "newer"} {
		_, err := ParseToken(bad)
		assert.ErrorContains(t, err, want)
	}
	for end := 2; end < len(text); end++ {
		_, err := ParseToken(text[:end])
		assert.ErrorIs(t, err, errDamagedToken, "cut at %d", end)
	}
}

func FuzzParseToken(f *testing.F) {
	f.Add(sampleToken.String(), []byte{1, 2, 3, 9, 1, 0, 2, 5, 6})
	f.Fuzz(func(t *testing.T, text string, body []byte) {
		// Few texts get past the CRC, so the body is fuzzed by itself too.
		fromText, textErr := ParseToken(text)
		fromBody, bodyErr := decodeToken(Token{Version: TokenVersion}, &varints{data: body})
		for i, token := range []Token{fromText, fromBody} {
			if []error{textErr, bodyErr}[i] == nil {
				again, err := ParseToken(token.String())
				require.NoError(t, err)
				require.Equal(t, token, again)
			}
		}
	})
}
