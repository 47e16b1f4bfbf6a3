// Package wire is the form in which a C program and its driver talk: a list of machine words.
// runtime/message.h is its other half.
package wire

import "unsafe"

const wordSize = int(unsafe.Sizeof(uintptr(0)))

// A Message is written at its end and read from its start. Reading past its end gives zeros.
type Message struct{ Words []uintptr }

// Of returns a message of some words.
func Of(words ...uintptr) Message { return Message{words} }

// Put adds words.
func (m *Message) Put(words ...uintptr) { m.Words = append(m.Words, words...) }

// PutBytes adds a length, and then the bytes, padded to whole words.
func (m *Message) PutBytes(data []byte) {
	m.Put(uintptr(len(data)))
	start := len(m.Words)
	m.Words = append(m.Words, make([]uintptr, wordsFor(len(data)))...)
	copy(bytesOf(m.Words[start:]), data)
}

// PutMessage adds another message, so that [Message.Message] reads it.
func (m *Message) PutMessage(inner Message) { m.PutBytes(bytesOf(inner.Words)) }

// Empty reports whether all has been read.
func (m *Message) Empty() bool { return len(m.Words) == 0 }

// Word reads one word.
func (m *Message) Word() uintptr {
	if m.Empty() {
		return 0
	}
	return m.take(1)[0]
}

// Int reads a signed word.
func (m *Message) Int() int { return int(m.Word()) }

// Bool reads a word that is true unless it is zero.
func (m *Message) Bool() bool { return m.Word() != 0 }

// Bytes reads what [Message.PutBytes] added. They are the message's own, and not a copy.
func (m *Message) Bytes() []byte {
	size := m.length()
	data := bytesOf(m.take(wordsFor(size)))
	return data[:min(size, len(data))]
}

// Text reads bytes as a string.
func (m *Message) Text() string { return string(m.Bytes()) }

// Message reads what [Message.PutMessage] added.
func (m *Message) Message() Message { return Message{m.take(wordsFor(m.length()))} }

// Array reads bytes as C's array of T, which must be made of words and hold no pointer.
func Array[T any](m *Message) []T {
	data := m.Bytes()
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(*new(T))))
}

// FromBool returns the word that [Message.Bool] reads as b.
func FromBool(b bool) uintptr {
	if b {
		return 1
	}
	return 0
}

func (m *Message) length() int { return int(min(m.Word(), uintptr(len(m.Words)*wordSize))) }

func (m *Message) take(count int) []uintptr {
	count = min(count, len(m.Words))
	taken := m.Words[:count:count]
	m.Words = m.Words[count:]
	return taken
}

func wordsFor(bytes int) int { return (bytes + wordSize - 1) / wordSize }

func bytesOf(words []uintptr) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), len(words)*wordSize)
}
