// Package protocol implements the frame format in which a step's pod returns its result to the operator.
//
// The step container's termination message is a header with two sections, each encrypted for the attempt's key:
//
//	sluice/2 KEY_ID RESULT LOG_TAIL
//
// A section is "-" if it is empty, its base64 if that fits in the header, and otherwise SIZE:SHA256. The last form
// refers to lines of a container's log:
//
//	::sluice-output:SHA256:BASE64
//
// The parser also reads the format sluice/1, which pods that were created before an upgrade still write.
package protocol

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

const (
	// MaxSize is the maximum size of an output, in bytes.
	MaxSize = 1 << 20
	// maxErrorMessageSize is the maximum size of the error message in a frame, in bytes.
	maxErrorMessageSize = 600

	// EnvMessageFile is the variable that names the file of the termination message.
	EnvMessageFile = "SLUICE_MESSAGE_FILE"
	// EnvPublicKey is the variable that holds the attempt's public key.
	EnvPublicKey = "SLUICE_PUBLIC_KEY"

	version = "sluice/2"
	marker  = "::sluice-output:"
	// emptyField is the encoding of an empty header field.
	emptyField = "-"
	// maxHeader prevents truncation of the header in a pod of up to eight containers, which share 12 KiB of termination messages.
	maxHeader = 1536
	// maxReference bounds the length of SIZE:SHA256.
	maxReference = 8 + checksumLength
	lineWidth    = 3000

	// Before 1.6.22, containerd discards the unread part of a log when the container exits. It reads containerdReadSize bytes at
	// once, and its pipes buffer less than paddingSize bytes, so a longer frame is followed by padding.
	containerdReadSize = 32 << 10
	paddingSize        = 192 << 10
)

// Content is the payload of a frame.
type Content struct {
	Output []byte
	// ErrorMessage is the error message of the container, if any.
	ErrorMessage string
	// LogTail is the tail of a script's stdout and stderr.
	LogTail []byte
}

// EmitFrame encodes content as a frame, with the key and the message path from lookupEnv. It writes the header to the termination
// message, and the sections that do not fit in the header to log.
func EmitFrame(lookupEnv func(string) (string, bool), log io.Writer, content Content) error {
	publicKey, _ := lookupEnv(EnvPublicKey)
	messageFile, _ := lookupEnv(EnvMessageFile)
	header, err := WriteFrame(log, publicKey, content)
	if header == "" {
		return err
	}
	return errors.Join(err, os.WriteFile(messageFile, []byte(header), 0o600))
}

// WriteFrame returns the header of content's frame, even if it cannot write the rest to log. An empty publicKey disables
// encryption: a Job that was created before an upgrade has no key, and may start this version under a reused image tag.
func WriteFrame(log io.Writer, publicKey string, content Content) (string, error) {
	header := version + " " + computeKeyID(publicKey)
	var lines bytes.Buffer
	for index, plaintext := range [][]byte{encodeResult(content), content.LogTail} {
		ciphertext, err := encryptSection(publicKey, index, plaintext)
		if err != nil {
			return "", fmt.Errorf("encrypting the result with $%s: %w", EnvPublicKey, err)
		}
		field := cmp.Or(base64.StdEncoding.EncodeToString(ciphertext), emptyField)
		if field != emptyField && len(header)+len(field)+maxReference+2 > maxHeader {
			sum := computeChecksum(ciphertext)
			appendLines(&lines, sum, []byte(field))
			field = fmt.Sprintf("%d:%s", len(ciphertext), sum)
		}
		header += " " + field
	}
	if lines.Len() > containerdReadSize {
		appendLines(&lines, strings.Repeat("0", checksumLength), bytes.Repeat([]byte("0"), paddingSize))
	}
	if _, err := lines.WriteTo(log); err != nil {
		return header, fmt.Errorf("writing the result to the log: %w", err)
	}
	return header, nil
}

func appendLines(lines *bytes.Buffer, sum string, encoded []byte) {
	for line := range slices.Chunk(encoded, lineWidth) {
		fmt.Fprintf(lines, "%s%s:%s\n", marker, sum, line)
	}
}

// encodeResult returns the plaintext of the result section: a line with the sizes of the output and the error message, then
// the error message, then the output unless it exceeds MaxSize.
func encodeResult(content Content) []byte {
	if len(content.Output) == 0 && content.ErrorMessage == "" {
		return nil
	}
	errorMessage := strings.ToValidUTF8(content.ErrorMessage[:min(len(content.ErrorMessage), maxErrorMessageSize)], "")
	result := fmt.Appendf(nil, "%d %d\n%s", len(content.Output), len(errorMessage), errorMessage)
	if len(content.Output) > MaxSize {
		return result
	}
	return append(result, content.Output...)
}

func decodeResult(result []byte) (output []byte, errorMessage string, err error) {
	if len(result) == 0 {
		return nil, "", nil
	}
	sizes, rest, _ := bytes.Cut(result, []byte("\n"))
	var outputSize, messageSize uint
	if _, err := fmt.Sscan(string(sizes), &outputSize, &messageSize); err != nil || messageSize > uint(min(len(rest), maxErrorMessageSize)) {
		return nil, "", ErrCorrupted
	}
	output, errorMessage = rest[messageSize:], strings.ToValidUTF8(string(rest[:messageSize]), "")
	switch {
	case outputSize > MaxSize:
		return nil, errorMessage, ErrTooLarge
	case outputSize != uint(len(output)):
		return nil, errorMessage, ErrCorrupted
	case outputSize == 0:
		return nil, errorMessage, nil
	}
	return output, errorMessage, nil
}

func computeChecksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
