package export

import (
	"fmt"
	"io"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// DOT writes the happens-before graph for Graphviz: a box for each agent, a
// node for each step, and in red the steps of each finding.
func DOT(w io.Writer, r *inspect.Run) error {
	out := newOutput(w)
	out.print("digraph happens_before {\n")
	out.print("  graph [fontname=Helvetica, newrank=true, style=rounded, color=gray70]\n")
	out.print("  node [fontname=Helvetica, fontsize=10, shape=box]\n")
	out.print("  edge [fontname=Helvetica, fontsize=9]\n")

	steps := map[trace.ID][]int{}
	for i := range r.Steps {
		steps[r.Steps[i].Agent] = append(steps[r.Steps[i].Agent], i)
	}
	for _, agent := range r.Agents() {
		out.print("  subgraph cluster_%d {\n    label=%s\n", agent, label(r.Title(agent)))
		for _, i := range steps[agent] {
			out.print("    s%d [label=%s]\n", i, label(fmt.Sprint(i, ": ", r.Describe(i)), report.Place(r.Steps[i].Site)))
			if back := r.Previous(i); back != inspect.None {
				out.print("    s%d -> s%d [weight=10]\n", back, i)
			}
		}
		out.print("  }\n")
	}
	for i := range r.Steps {
		for _, edge := range r.Steps[i].Edges {
			if edge.Kind == trace.EdgeIssue {
				out.print("  s%d -> s%d [color=gray60]\n", edge.From, i)
			} else if edge.Kind.Orders() {
				out.print("  s%d -> s%d [color=blue, fontcolor=blue, label=%s]\n", edge.From, i, label(string(edge.Kind)))
			}
		}
	}
	for _, f := range r.Findings {
		culprits := r.Culprits(f)
		for _, i := range culprits {
			out.print("  s%d [color=red, penwidth=2]\n", i)
		}
		if len(culprits) == 2 && f.Kind != trace.Deadlock {
			out.print("  s%d -> s%d [dir=none, constraint=false, style=dashed, color=red, fontcolor=red, label=%s]\n",
				culprits[0], culprits[1], label(string(f.Kind)))
		}
	}
	out.print("}\n")
	return out.finish()
}

// In a label Graphviz gives a meaning to backslashes and to HTML entities.
var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`)

// longestLine is in characters. Graphviz refuses a string of over 16 KiB.
const longestLine = 200

func label(lines ...string) string {
	var escaped []string
	for _, line := range lines {
		text := []rune(report.Plain(line))
		if len(text) > longestLine {
			text = append(text[:longestLine], '…')
		}
		if len(text) > 0 {
			escaped = append(escaped, labelEscapes.Replace(string(text)))
		}
	}
	return `"` + strings.Join(escaped, `\n`) + `"`
}
