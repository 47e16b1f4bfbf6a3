package wire

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAMessageIsReadAsItWasWritten(t *testing.T) {
	minusTwo := -2
	m := Of(7, uintptr(minusTwo), FromBool(true))
	m.PutBytes([]byte("nine long"))
	m.PutBytes(nil)
	m.PutMessage(Of(1, 2))
	m.PutMessage(Of(3, 4, 5, 6))

	assert.EqualValues(t, 7, m.Word())
	assert.Equal(t, -2, m.Int())
	assert.True(t, m.Bool())
	assert.Equal(t, "nine long", m.Text())
	assert.Empty(t, m.Bytes())
	assert.Equal(t, Of(1, 2), m.Message())
	assert.Equal(t, [][2]uintptr{{3, 4}, {5, 6}}, Array[[2]uintptr](&m))
	assert.True(t, m.Empty())
}

func TestAMessageThatIsCutShortReadsAsZeros(t *testing.T) {
	m := Of(^uintptr(0))
	assert.Empty(t, m.Bytes())
	assert.Zero(t, m.Word())
	assert.Empty(t, m.Message().Words)
}
