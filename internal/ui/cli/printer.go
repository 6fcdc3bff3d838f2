package cli

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"k8s.io/cli-runtime/pkg/printers"

	uiclient "sluice.dev/sluice/internal/ui/client"
)

// style is an ANSI SGR parameter.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	blue   style = "34"
	violet style = "35"
)

// span is sanitized text in one style. Printing only spans keeps untrusted text from injecting terminal escape
// sequences.
type span struct {
	style   style
	content string
}

func (s style) newSpan(text string) span { return span{s, uiclient.SanitizeText(text)} }

func (s style) formatSpan(format string, args ...any) span {
	return s.newSpan(fmt.Sprintf(format, args...))
}

// newCell returns a span of text that is truncated to one line.
func (s style) newCell(text string) span { return span{s, uiclient.TruncateLine(text, 400)} }

// getPhaseStyle returns the style and the symbol of a run's or a step's phase.
func getPhaseStyle[P ~string](phase P) (style, string) {
	switch phase {
	case "Succeeded":
		return green, "✔"
	case "Failed", "TimedOut", "Rejected":
		return red, "✘"
	case "Running":
		return blue, "●"
	case "Pending":
		return yellow, "◔"
	case "Waiting":
		return violet, "◔"
	case "Cancelled":
		return dim, "⊘"
	default:
		return dim, "○"
	}
}

func formatPhase[P ~string](phase P) span {
	style, _ := getPhaseStyle(phase)
	return style.newSpan(string(phase))
}

// printer is a buffered output stream. It uses colour if the stream is a terminal.
type printer struct {
	buffer               *bufio.Writer
	isTerminal, useColor bool
}

func newPrinter(w io.Writer) *printer {
	return &printer{buffer: bufio.NewWriter(w), isTerminal: printers.IsTerminal(w), useColor: printers.AllowsColorOutput(w)}
}

func (s *printer) flushBuffer() error { return s.buffer.Flush() }

func (s *printer) printSpans(spans ...span) {
	for _, span := range spans {
		if s.useColor && span.style != plain && span.content != "" {
			span.content = "\x1b[" + string(span.style) + "m" + span.content + "\x1b[0m"
		}
		s.printRaw(span.content)
	}
}

// printRaw writes text unmodified. flushBuffer returns the first write error.
func (s *printer) printRaw(text string) { _, _ = s.buffer.WriteString(text) }

func (s *printer) printLine(spans ...span) {
	s.printSpans(spans...)
	s.printRaw("\n")
}

// printData writes machine-readable text: unmodified to a pipe, and sanitized to a terminal.
func (s *printer) printData(text string) {
	if s.isTerminal {
		text = uiclient.SanitizeText(text)
	}
	s.printRaw(text)
}

// row is a line of a table. A row with a single cell does not affect the column widths.
type row []span

func newHeaderRow(titles ...string) row {
	cells := make(row, len(titles))
	for i, title := range titles {
		cells[i] = dim.newSpan(title)
	}
	return cells
}

func (s *printer) printTable(rows []row) {
	var widths []int
	for _, cells := range rows {
		for i, cell := range cells[:max(len(cells)-1, 0)] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(cell.content))
		}
	}
	for _, cells := range rows {
		padding := 0
		for i, cell := range cells {
			if cell.content != "" {
				s.printSpans(span{content: strings.Repeat(" ", padding)}, cell)
				padding = 0
			}
			if i < len(cells)-1 && widths[i] > 0 {
				padding += widths[i] - utf8.RuneCountInString(cell.content) + 2
			}
		}
		s.printLine()
	}
}
