package scheduler

import (
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"strconv"
	"strings"
)

// A Token is all that is needed to run one execution again, as one short word.
//
// Its text is the version, a dot, and then, in lower-case base 32, these unsigned
// varints: the number of options and each option; the base strategy, and its seed
// if it is random; the number of departures and, for each, its distance from the
// one before and its value; the steps; and the checksum. Two bytes of CRC-32 end
// it. From version 2 on, that CRC starts from the version less one, so that a
// mistyped version is noticed.
type Token struct {
	Version  int      // of the simulator's rules, from 1 to [TokenVersion]
	Options  []uint64 // the simulator's settings; opaque here
	Schedule Schedule
	Steps    int    // how many steps the checksum covers
	Checksum uint32 // of who took each of them, and with what operation
}

// TokenVersion is the version of new tokens. It rises when the simulator's
// defaults change the steps of a program, and older tokens keep the older rules.
const TokenVersion = 2

func (t Token) crc(data []byte) uint16 {
	return uint16(crc32.Update(uint32(t.Version-1), crc32.IEEETable, data))
}

var tokenEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// String returns the token's text.
func (t Token) String() string {
	data := make([]byte, 0, 32)
	put := func(words ...uint64) {
		for _, word := range words {
			data = binary.AppendUvarint(data, word)
		}
	}
	put(uint64(len(t.Options)))
	put(t.Options...)
	if put(uint64(t.Schedule.base)); t.Schedule.base == baseRandom {
		put(t.Schedule.seed)
	}
	put(uint64(len(t.Schedule.departures)))
	next := 0
	for _, d := range t.Schedule.departures {
		put(uint64(d.at-next), d.value)
		next = d.at + 1
	}
	put(uint64(t.Steps), uint64(t.Checksum))
	data = binary.BigEndian.AppendUint16(data, t.crc(data))
	text := append(strconv.AppendInt(make([]byte, 0, 64), int64(t.Version), 10), '.')
	return string(tokenEncoding.AppendEncode(text, data))
}

var errDamagedToken = errors.New("the replay token is damaged or cut short")

// ParseToken reads what [Token.String] wrote, in any letter case.
func ParseToken(text string) (Token, error) {
	prefix, body, dotted := strings.Cut(strings.ToLower(strings.TrimSpace(text)), ".")
	version, err := strconv.Atoi(prefix)
	if !dotted || err != nil || version < 1 {
		return Token{}, fmt.Errorf("%.40q is not a replay token, which starts with a version such as \"2.\"", text)
	}
	if version > TokenVersion {
		return Token{}, fmt.Errorf("the replay token is of version %d, and needs a newer streamsim", version)
	}
	data, err := tokenEncoding.DecodeString(body)
	t, end := Token{Version: version}, len(data)-2
	if err != nil || end < 0 || binary.BigEndian.Uint16(data[end:]) != t.crc(data[:end]) {
		return Token{}, errDamagedToken
	}
	return decodeToken(t, &varints{data: data[:end]})
}

func decodeToken(t Token, in *varints) (Token, error) {
	for range in.next(uint64(len(in.data))) {
		t.Options = append(t.Options, in.next(math.MaxUint64))
	}
	if t.Schedule.base = base(in.next(uint64(baseRandom))); t.Schedule.base == baseRandom {
		t.Schedule.seed = in.next(math.MaxUint64)
	}
	next := 0
	for range in.next(uint64(len(in.data))) {
		at := next + int(in.next(math.MaxUint32))
		t.Schedule.departures = append(t.Schedule.departures, departure{at, in.next(math.MaxUint64)})
		next = at + 1
	}
	t.Steps = int(in.next(math.MaxUint32))
	t.Checksum = uint32(in.next(math.MaxUint32))
	if in.bad || len(in.data) > 0 {
		return Token{}, errDamagedToken
	}
	return t, nil
}

type varints struct {
	data []byte
	bad  bool
}

func (v *varints) next(limit uint64) uint64 {
	word, n := binary.Uvarint(v.data)
	if n <= 0 || word > limit {
		v.bad = true
		return 0
	}
	v.data = v.data[n:]
	return word
}
