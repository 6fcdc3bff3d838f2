package protocol

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"io"
	"strings"
	"unicode/utf8"
)

const (
	checksumLength = 64
	// maxLine is an upper bound on the length of a frame line.
	maxLine = 4096
)

// Log is a container's log, split into the step's own text and the frame sections.
type Log struct {
	// Tail is the tail of the log without frame lines, as valid UTF-8.
	Tail string

	encoded [sectionCount][]byte
}

// ScanLog reads a log of any length in bounded memory. It keeps the header's sections, and tailSize bytes of the rest.
func (h Header) ScanLog(log io.Reader, tailSize int) (Log, error) {
	tail := NewTailBuffer(tailSize)
	var encoded [sectionCount]TailBuffer
	for index, s := range h.sections {
		if h.isInLog(index) {
			encoded[index].size = base64.StdEncoding.EncodedLen(s.size)
		}
	}
	lines := bufio.NewScanner(log)
	lines.Split(splitLines)
	for lines.Scan() {
		text, sum, chunk := splitFrameLine(lines.Bytes())
		tail.AppendBytes(text)
		for index, s := range h.sections {
			if string(sum) == s.sum {
				encoded[index].AppendBytes(chunk)
			}
		}
	}
	scanned := Log{Tail: sanitizeTail(tail.Bytes(), tailSize)}
	for index := range encoded {
		scanned.encoded[index] = encoded[index].Bytes()
	}
	return scanned, lines.Err()
}

// CopyLogWithoutFrames streams log to destination, omitting the frame lines.
func CopyLogWithoutFrames(destination io.Writer, log io.Reader) error {
	lines := bufio.NewScanner(log)
	lines.Split(splitLines)
	for lines.Scan() {
		text, _, _ := splitFrameLine(lines.Bytes())
		if _, err := destination.Write(text); err != nil {
			return err
		}
	}
	return lines.Err()
}

// splitLines is a bufio.SplitFunc that preserves newlines. It splits a long line, but never inside a trailing frame line.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexByte(data, '\n') + 1
	switch {
	case end > 0:
	case atEOF && len(data) > 0:
		end = len(data)
	case len(data) > 2*maxLine:
		end = len(data) - maxLine
	default:
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// splitFrameLine searches the entire line for the marker, because the preceding text may lack a trailing newline.
func splitFrameLine(line []byte) (text, sum, chunk []byte) {
	text, rest, found := bytes.CutLast(line, []byte(marker))
	if !found {
		return line, nil, nil
	}
	sum, chunk, _ = bytes.Cut(rest, []byte(":"))
	if len(sum) != checksumLength {
		return line, nil, nil
	}
	return text, sum, bytes.TrimSpace(chunk)
}

func sanitizeTail(end []byte, size int) string {
	if len(end) >= size {
		end = trimPartialRune(end)
	}
	// Replacement characters can increase the length.
	valid := []byte(strings.ToValidUTF8(string(end), string(utf8.RuneError)))
	return string(trimPartialRune(valid[max(0, len(valid)-size):]))
}

func trimPartialRune(text []byte) []byte {
	for len(text) > 0 && !utf8.RuneStart(text[0]) {
		text = text[1:]
	}
	return text
}

// TailBuffer retains the last size bytes appended to it.
type TailBuffer struct {
	size int
	data []byte
}

// NewTailBuffer returns a buffer that keeps size bytes.
func NewTailBuffer(size int) *TailBuffer { return &TailBuffer{size: size} }

// AppendBytes adds data to the end of the buffer.
func (b *TailBuffer) AppendBytes(data []byte) {
	if b.data = append(b.data, data...); len(b.data) > 2*b.size {
		b.data = append(b.data[:0], b.Bytes()...)
	}
}

// Bytes returns the content, which is valid until the next Append.
func (b *TailBuffer) Bytes() []byte { return b.data[max(0, len(b.data)-b.size):] }
