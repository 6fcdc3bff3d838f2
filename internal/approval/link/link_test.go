package link

import (
	"errors"
	"strings"
	"testing"
	"time"
)

var (
	key    = []byte("0123456789abcdef0123456789abcdef")
	now    = time.Unix(1_900_000_000, 0)
	claims = Claims{Namespace: "shop", Execution: "release-1", UID: "6f1c", PauseID: "p 1", Expires: now.Add(time.Hour)}
)

func TestClaimsRoundTrip(t *testing.T) {
	token, ok := strings.CutPrefix(BuildURL(key, "https://example.com/sluice/", claims), "https://example.com/sluice/answer/")
	if actual, err := VerifyToken(key, token, now); !ok || err != nil || actual != claims {
		t.Fatalf("claims = %+v, error = %v", actual, err)
	}
}

func TestLinkIsValidUntilExpiry(t *testing.T) {
	c := claims
	c.Expires = now.Add(1500 * time.Millisecond)
	for elapsed, expected := range map[time.Duration]error{1499 * time.Millisecond: nil, 2 * time.Second: ErrExpired} {
		if _, err := VerifyToken(key, signClaims(key, c), now.Add(elapsed)); !errors.Is(err, expected) {
			t.Errorf("after %v: error = %v, expected %v", elapsed, err, expected)
		}
	}
}

func TestModifiedTokenIsRejected(t *testing.T) {
	token := signClaims(key, claims)
	modifiedTokens := []string{token + "a", token + "\n", strings.ToUpper(token), signClaims([]byte("another key"), claims)}
	for i := range token {
		modifiedTokens = append(modifiedTokens, token[:i])
		for _, letter := range "abz27" {
			if rune(token[i]) != letter {
				modifiedTokens = append(modifiedTokens, token[:i]+string(letter)+token[i+1:])
			}
		}
	}
	for _, modified := range modifiedTokens {
		if _, err := VerifyToken(key, modified, now); !errors.Is(err, ErrInvalid) {
			t.Errorf("%q: error = %v", modified, err)
		}
	}
	if _, err := VerifyToken(nil, signClaims(nil, claims), now); !errors.Is(err, ErrInvalid) {
		t.Errorf("without a key: error = %v", err)
	}
}

func FuzzVerify(f *testing.F) {
	valid := signClaims(key, claims)
	for _, seed := range []string{valid, valid[1:], "", signClaims([]byte("x"), Claims{})} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, token string) {
		if _, err := VerifyToken(key, token, now); (err == nil) != (token == valid) {
			t.Fatalf("%q: error = %v", token, err)
		}
	})
}
