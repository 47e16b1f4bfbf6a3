// Package textfile reads text however an editor or a shell saved it.
package textfile

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reader returns the text of r as UTF-8, without its byte-order mark. Text with
// a UTF-16 mark, which PowerShell writes, is converted.
func Reader(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }
