package protocol

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"
)

const tailSize = 2048

var testKey = mustDeriveKey("secret", "attempt")

func mustDeriveKey(secret, attemptID string) Key {
	key, err := DeriveKey([]byte(secret), attemptID)
	if err != nil {
		panic(err)
	}
	return key
}

// readFrame decodes a termination message and a log as the operator does. It also returns the log without frame lines.
func readFrame(message, log string, key Key) (content Content, stepLog string, err error) {
	header, err := ParseHeader(message)
	if err != nil {
		return Content{}, "", err
	}
	scanned, scanErr := header.ScanLog(strings.NewReader(log), tailSize)
	tail, tailErr := header.ReadTail(scanned, key, tailSize)
	output, errorMessage, err := header.ReadResult(scanned, key)
	return Content{Output: output, ErrorMessage: errorMessage, LogTail: []byte(tail)}, scanned.Tail, errors.Join(scanErr, tailErr, err)
}

func writeFrame(t *testing.T, content Content) (message, log string) {
	t.Helper()
	var lines strings.Builder
	message, err := WriteFrame(&lines, testKey.EncodePublicKey(), content)
	if err != nil || len(message) > maxHeader {
		t.Fatalf("the header has %d bytes, and the error is %v", len(message), err)
	}
	return message, lines.String()
}

func TestFrameRoundTripsAllSizes(t *testing.T) {
	for _, size := range []int{0, 1, 500, 1024, 1025, 1100, lineWidth / 4 * 3, MaxSize} {
		for _, tailLength := range []int{0, 1, 500, tailSize} {
			expected := Content{Output: bytes.Repeat([]byte{'x'}, size), LogTail: bytes.Repeat([]byte{'y'}, tailLength)}
			message, log := writeFrame(t, expected)
			actual, stepLog, err := readFrame(message, "before\n"+log, testKey)
			if err != nil || !bytes.Equal(actual.Output, expected.Output) || !bytes.Equal(actual.LogTail, expected.LogTail) || stepLog != "before\n" {
				t.Errorf("output size %d and tail size %d were decoded as %d and %d; log %q, error %v",
					size, tailLength, len(actual.Output), len(actual.LogTail), stepLog, err)
			}
			if header, _ := ParseHeader(message); size <= 1024 && header.IsResultInLog() {
				t.Errorf("an output of %d bytes is not inline", size)
			}
		}
	}
	message, log := writeFrame(t, Content{Output: make([]byte, MaxSize+1), ErrorMessage: "HTTP 500"})
	if content, _, err := readFrame(message, log, testKey); !errors.Is(err, ErrTooLarge) || content.ErrorMessage != "HTTP 500" {
		t.Errorf("output of MaxSize+1 bytes: expected ErrTooLarge, got message %q and error %v", content.ErrorMessage, err)
	}
}

func TestLargeFrameSurvivesLossOfBufferedLog(t *testing.T) {
	message, log := writeFrame(t, Content{Output: make([]byte, MaxSize)})
	if content, _, err := readFrame(message, log[:len(log)-paddingSize], testKey); err != nil || len(content.Output) != MaxSize {
		t.Errorf("got %d bytes and the error %v", len(content.Output), err)
	}
}

func TestFrameIsEncrypted(t *testing.T) {
	for _, count := range []int{10, 400} {
		text := strings.Repeat("token", count)
		message, log := writeFrame(t, Content{Output: []byte(text), ErrorMessage: text, LogTail: []byte(text)})
		for _, form := range []string{"token", base64.StdEncoding.EncodeToString([]byte("tokentoke")), base64.StdEncoding.EncodeToString([]byte("okentoken"))} {
			if strings.Contains(message+log, form) {
				t.Errorf("the frame of %d bytes contains %q", len(text), form)
			}
		}
		for _, key := range []Key{mustDeriveKey("secret", "another attempt"), mustDeriveKey("another secret", "attempt"), {}} {
			if _, _, err := readFrame(message, log, key); !errors.Is(err, ErrWrongKey) {
				t.Errorf("expected ErrWrongKey for a different key, got %v", err)
			}
		}
		otherKey := mustDeriveKey("secret", "another attempt")
		forged := strings.Replace(message, computeKeyID(testKey.EncodePublicKey()), computeKeyID(otherKey.EncodePublicKey()), 1)
		if content, _, err := readFrame(forged, log, otherKey); !errors.Is(err, ErrCorrupted) || len(content.Output)+len(content.LogTail) > 0 {
			t.Errorf("a header with another key's ID gave %q and the error %v", content, err)
		}
	}
}

func TestLegacyFormat(t *testing.T) {
	large := strings.Repeat("x", 3000)
	sum, encoded := computeChecksum([]byte(large)), base64.StdEncoding.EncodeToString([]byte(large))
	log := "50%" + marker + sum + ":" + encoded[:3000] + "\n" + marker + sum + ":" + encoded[3000:] + "\n"
	const inline = "sluice/1 2 44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a e30="
	for name, test := range map[string]struct {
		message, output, errorMessage string
		err                           error
	}{
		"no output":          {message: "sluice/1 0\n"},
		"an empty response":  {message: "sluice/1 0 " + computeChecksum(nil) + " \nno such host", errorMessage: "no such host"},
		"inline":             {message: inline + "\nHTTP 500", output: "{}", errorMessage: "HTTP 500"},
		"in the log":         {message: "sluice/1 3000 " + sum + " \n", output: large},
		"too large":          {message: "sluice/1 1048577 " + sum + " \n", err: ErrTooLarge},
		"a different output": {message: strings.Replace(inline, "e30=", "W10=", 1), err: ErrCorrupted},
	} {
		content, stepLog, err := readFrame(test.message, log, testKey)
		if string(content.Output) != test.output || content.ErrorMessage != test.errorMessage || stepLog != "50%" || !errors.Is(err, test.err) {
			t.Errorf("%s: got %.80q, the log %q and the error %v", name, content, stepLog, err)
		}
	}
}

func TestScanExtractsFrameFromLog(t *testing.T) {
	expected := bytes.Repeat([]byte("0123456789"), 1000)
	message, frame := writeFrame(t, Content{Output: expected})
	_, other := writeFrame(t, Content{Output: bytes.Repeat([]byte("other"), 1000)})
	_, rotated, _ := strings.Cut(frame, "\n")
	for name, test := range map[string]struct {
		log, tail string
		err       error
	}{
		"no newline before":   {log: "50%" + frame, tail: "50%"},
		"a very long line":    {log: strings.Repeat("a", 1<<20) + frame, tail: strings.Repeat("a", tailSize)},
		"lines in between":    {log: strings.Replace(frame, "\n", "\nnoise\n", 2), tail: "noise\nnoise\n"},
		"another frame":       {log: other + frame + other},
		"the frame twice":     {log: frame + frame},
		"the marker as text":  {log: "see " + marker + "\n" + frame, tail: "see " + marker + "\n"},
		"a split rune":        {log: strings.Repeat("é", tailSize) + "\n" + frame, tail: strings.Repeat("é", tailSize/2-1) + "\n"},
		"invalid bytes":       {log: "a\xffb\n" + frame, tail: "a\uFFFDb\n"},
		"rotated":             {log: rotated, err: ErrCorrupted},
		"truncated":           {log: "a\n" + frame[:500], tail: "a\n", err: ErrCorrupted},
		"one character wrong": {log: frame[:500] + string(frame[500]^1) + frame[501:], err: ErrCorrupted},
	} {
		content, tail, err := readFrame(message, test.log, testKey)
		if !errors.Is(err, test.err) || tail != test.tail || err == nil && !bytes.Equal(content.Output, expected) {
			t.Errorf("%s: got %d bytes, the log %q and the error %v", name, len(content.Output), tail, err)
		}
	}
}

func FuzzFrame(f *testing.F) {
	f.Add([]byte("hello"), uint8(1), "log\n", "HTTP 500")
	f.Add([]byte(`{"a": "é"}`), uint8(255), marker+strings.Repeat("0", checksumLength)+":AA", "\xff")
	f.Add([]byte{}, uint8(0), legacyVersion+" 5000 0", legacyVersion+" 99999999999999999999")
	f.Add([]byte{}, uint8(0), version+" - MSA5Cg== 5000:0", "")
	f.Fuzz(func(t *testing.T, chunk []byte, times uint8, noise, errorMessage string) {
		expected := bytes.Repeat(chunk[:min(len(chunk), 256)], int(times))
		message, log := writeFrame(t, Content{Output: expected, ErrorMessage: errorMessage, LogTail: []byte(noise[:min(len(noise), tailSize)])})
		content, tail, err := readFrame(message, noise+log, testKey)
		if err != nil || !bytes.Equal(content.Output, expected) || len(tail) > tailSize || !utf8.ValidString(tail+content.ErrorMessage+string(content.LogTail)) {
			t.Fatalf("sent %q and got %q, with the log %q and the error %v", expected, content, tail, err)
		}
		// Any text may be a termination message.
		if content, _, err := readFrame(noise, errorMessage, testKey); errors.Is(err, ErrNoHeader) && len(content.Output) > 0 {
			t.Fatalf("%q gave the output %q without a header", noise, content.Output)
		}
	})
}
