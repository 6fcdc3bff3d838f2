package protocol

import (
	"encoding/base64"
	"errors"
	"strconv"
	"strings"
)

const (
	legacyVersion = "sluice/1"
	// maxLegacyInline is the maximum size of an inline output in a sluice/1 header.
	maxLegacyInline = 1024
	// maxSection limits the memory that is allocated for one section when a log is scanned.
	maxSection = MaxSize + 4<<10
)

// The indexes of the sections.
const (
	resultSection = iota
	tailSection
	sectionCount
)

// Errors returned when an output cannot be read.
var (
	ErrNoHeader  = errors.New("the termination message has no output header")
	ErrTooLarge  = errors.New("the output exceeds the size limit")
	ErrCorrupted = errors.New("the output does not match its checksum")
	ErrWrongKey  = errors.New("the output is encrypted for a different key")
)

// Header is a parsed termination message. The zero value describes an empty frame.
type Header struct {
	keyID    string
	sections [sectionCount]section
	// legacy is set for sluice/1, whose result section is the unencrypted output, and whose error message is in the header.
	legacy             bool
	legacyErrorMessage string
}

// section is either inline, or size bytes in the log.
type section struct {
	inline string
	size   int
	sum    string
}

// ParseHeader parses a termination message. It returns ErrNoHeader if message is not a valid header.
func ParseHeader(message string) (Header, error) {
	line, rest, _ := strings.Cut(message, "\n")
	fields := strings.Fields(line)
	if len(fields) > 1 && fields[0] == legacyVersion {
		return parseLegacy(fields[1:], rest)
	}
	if len(fields) != 2+sectionCount || fields[0] != version {
		return Header{}, ErrNoHeader
	}
	header := Header{keyID: fields[1]}
	for index, field := range fields[2:] {
		if sizeText, sum, isReference := strings.Cut(field, ":"); isReference {
			size, err := strconv.Atoi(sizeText)
			if err != nil || size <= 0 || size > maxSection {
				return Header{}, ErrNoHeader
			}
			header.sections[index] = section{size: size, sum: sum}
		} else if field != emptyField {
			header.sections[index].inline = field
		}
	}
	return header, nil
}

// parseLegacy reads the fields SIZE SHA256 BASE64 of a sluice/1 header, of which the last two are optional.
func parseLegacy(fields []string, errorMessage string) (Header, error) {
	fields = append(fields, "", "")
	size, err := strconv.Atoi(fields[0])
	if err != nil || size < 0 {
		return Header{}, ErrNoHeader
	}
	header := Header{legacy: true, legacyErrorMessage: strings.TrimSpace(errorMessage)}
	header.sections[resultSection] = section{size: size, sum: fields[1], inline: fields[2]}
	return header, nil
}

// IsResultInLog reports whether ReadResult needs a scanned log.
func (h Header) IsResultInLog() bool { return h.isInLog(resultSection) }

// IsTailInLog reports whether ReadTail needs a scanned log.
func (h Header) IsTailInLog() bool { return h.isInLog(tailSection) }

func (h Header) isInLog(index int) bool {
	size := h.sections[index].size
	if h.legacy {
		return size > maxLegacyInline && size <= MaxSize
	}
	return size > 0
}

// ReadResult returns the verified output and the container's error message. The message may be set even if err is not nil.
func (h Header) ReadResult(log Log, key Key) (output []byte, errorMessage string, err error) {
	if h.legacy && h.sections[resultSection].size > MaxSize {
		return nil, h.legacyErrorMessage, ErrTooLarge
	}
	plaintext, err := h.readSection(resultSection, log, key)
	if h.legacy || err != nil {
		return plaintext, h.legacyErrorMessage, err
	}
	return decodeResult(plaintext)
}

// ReadTail returns at most the last size bytes of the step's log, as valid UTF-8.
func (h Header) ReadTail(log Log, key Key, size int) (string, error) {
	tail, err := h.readSection(tailSection, log, key)
	return sanitizeTail(tail, size), err
}

func (h Header) readSection(index int, log Log, key Key) ([]byte, error) {
	s := h.sections[index]
	if s.inline == "" && s.size == 0 {
		return nil, nil
	}
	encoded := []byte(s.inline)
	if h.isInLog(index) {
		encoded = log.encoded[index]
	}
	data, err := base64.StdEncoding.AppendDecode(nil, encoded)
	switch {
	case err != nil || s.size > 0 && computeChecksum(data) != s.sum:
		return nil, ErrCorrupted
	case h.legacy || h.keyID == emptyField:
		return data, nil
	case h.keyID != computeKeyID(key.EncodePublicKey()):
		return nil, ErrWrongKey
	}
	return key.decryptSection(index, data)
}
