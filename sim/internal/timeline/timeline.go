// Package timeline draws an execution as one self-contained HTML page.
package timeline

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/streamsim/streamsim/sim/internal/inspect"
)

// MaxSteps is the most that a page holds; beyond it a browser runs out of memory.
const MaxSteps = 1_000_000

//go:embed page
var files embed.FS

// Write writes the page for a run.
func Write(w io.Writer, r *inspect.Run) error {
	if len(r.Steps) > MaxSteps {
		return fmt.Errorf("a page holds up to %d steps, and this run has %d; debug and export take more", MaxSteps, len(r.Steps))
	}
	page, err := template.ParseFS(files, "page/page.html")
	if err != nil {
		return err
	}
	style, err := concatenate("page.css")
	if err != nil {
		return err
	}
	script, err := concatenate("model.js", "view.js", "draw.js", "panels.js", "search.js", "input.js")
	if err != nil {
		return err
	}
	digest := sha256.Sum256([]byte(script))
	return page.Execute(w, struct {
		Style  template.CSS
		Script template.JS
		Digest string // the page's policy lets no other script run
		Run    *data
	}{template.CSS(style), template.JS(script), base64.StdEncoding.EncodeToString(digest[:]), describe(r)})
}

func concatenate(names ...string) (string, error) {
	var all strings.Builder
	for _, name := range names {
		text, err := files.ReadFile("page/" + name)
		if err != nil {
			return "", err
		}
		all.Write(text)
	}
	// A browser drops the carriage returns of a Windows checkout before it checks the digest.
	return strings.ReplaceAll(all.String(), "\r", ""), nil
}
