package mask_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"sluice.dev/sluice/internal/workflow/mask"
)

func newSet(values ...string) *mask.Set { return (*mask.Set)(nil).WithValues(values...) }

func TestMask(t *testing.T) {
	const x = mask.Placeholder
	for name, test := range map[string]struct{ secret, text, expected string }{
		"a substring":                   {"made-up-991", "+ test xmade-up-991y = other", "+ test x" + x + "y = other"},
		"a trailing newline":            {"made-up-991\r\n", "made-up-991.", x + "."},
		"a short value as a token":      {"4711", "id=4711, 4711", "id=" + x + ", " + x},
		"a short value in a number":     {"4711", "9947110 a4711 4711b", "9947110 a4711 4711b"},
		"a short value after an escape": {"4711", `a\n4711 %204711` + " \x1b[31m4711", `a\n` + x + " %20" + x + " \x1b[31m" + x},
		"characters, not bytes":         {"äöüßé", "aäöüßé äöüßé", "aäöüßé " + x},
		"each line":                     {"{\r\n  first line\r\n  second line\r\n}", "{ second line } first line", "{ " + x + " } " + x},
		"set -x quoting":                {"it's a secret", `+ echo 'it'\''s a secret'`, "+ echo '" + x + "'"},
		"a Python literal":              {`back\slash'"`, `'back\\slash\'"'`, "'" + x + "'"},
		"Python's JSON":                 {"contraseña😀", `"contrase\u00f1a\ud83d\ude00"`, `"` + x + `"`},
		"Python's quote":                {"a/b c+d&e=f", "?q=a/b%20c%2Bd%26e%3Df", "?q=" + x},
		"base64 of echo":                {"4711", "NDcxMQo=", x},
		"the password of a URL":         {"postgres://app:hunter2@db/orders", "password hunter2 for app", "password " + x + " for app"},
		"the token of a webhook URL":    {"https://chat.test/services/XXhook1234", "no service XXhook1234 in services", "no service " + x + " in services"},
		"a Basic header":                {"Basic bWU6aHVudGVyMg==", "me hunter2", "me " + x},
		"a field of a file":             {"user: app\npassword: \"swordfish\"", "swordfish", x},
		"a blank value":                 {" \n", "a \n b", "a \n b"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(newSet(test.secret).MaskText(test.text)).To(Equal(test.expected))
		})
	}
}

func TestOverlappingStringsAreMaskedTogether(t *testing.T) {
	NewWithT(t).Expect(newSet("abcdefgh12", "gh12345678").MaskText("<abcdefgh12345678>")).To(Equal("<" + mask.Placeholder + ">"))
}

func TestMaskFragments(t *testing.T) {
	const secret = "abcdefghijklmnopqrstuvwxyz"
	NewWithT(t).Expect(newSet(secret).MaskFragments(`near "…fghijklmnopq…"`)).To(Equal(`near "…` + mask.Placeholder + `…"`))
}

func TestFindCredentials(t *testing.T) {
	for text, expected := range map[string][]string{
		`{"access_token": "a\/b", "token_type": "bearer", "refreshToken":"c"}`: {"a/b", "c"},
		`{'id_token': 'a'}`:                           {"a"},
		`scope=read&access_token=a%2Bb&x=1`:           {"a+b", "a%2Bb"},
		`{"body":"{\"access_token\":\"a\"}"}`:         {"a"},
		`Client(access_token=token, id_token=load())`: nil,
		`<client_secret>a</client_secret>`:            {"a"},
		`the access_token has expired`:                nil,
		`{"next_page_token": "a", "id": "b"}`:         nil,
	} {
		NewWithT(t).Expect(mask.FindCredentials(text)).To(Equal(expected), text)
	}
}

// The secrets and the text around them share no character, so any character of a secret that remains is a leak.
var (
	secretGenerator = rapid.StringMatching(`[a-f/ä"']{8,40}|[a-f]{250,600}`)
	fillerGenerator = rapid.StringMatching(`[ 0-9\n]{0,300}`)
)

func TestTruncationDoesNotDiscloseSecret(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(secretGenerator, 1, 4).Draw(t, "secrets")
		var text string
		for _, secret := range secrets {
			text += fillerGenerator.Draw(t, "filler") + secret
		}
		size := rapid.IntRange(0, len(text)).Draw(t, "size")
		received := text[max(len(text)-size-mask.MaxPatternLength, 0):]
		tail := newSet(secrets[0]).WithValues(secrets[1:]...).MaskTail(received, size)
		rest := strings.Trim(strings.ReplaceAll(tail, mask.Placeholder, ""), " 0123456789\n")
		// The cut may divide a placeholder.
		if _, isPlaceholderEnd := strings.CutSuffix(mask.Placeholder, rest); len(tail) > size || !isPlaceholderEnd {
			t.Fatalf("the last %d bytes are %q", size, tail)
		}
	})
}

func TestEncodedSecretsAreMasked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := strings.TrimSpace(rapid.StringMatching(`[!-~][ -~é日]{10,200}[!-~]`).Draw(t, "secret"))
		set := newSet(secret)
		quoted, _ := json.Marshal(secret)
		for _, encoded := range []string{url.QueryEscape(secret), url.PathEscape(secret), string(quoted[1 : len(quoted)-1]), fmt.Sprintf("%x", secret)} {
			if masked := set.MaskText(encoded); masked != mask.Placeholder {
				t.Fatalf("%q is masked as %q", encoded, masked)
			}
		}
		user := rapid.StringMatching(`[a-z]{0,5}`).Draw(t, "user")
		masked := set.MaskText(base64.StdEncoding.EncodeToString([]byte(user + ":" + secret + "\n")))
		if mostRemaining := base64.StdEncoding.EncodedLen(len(user)+1) + 6; len(masked) > len(mask.Placeholder)+mostRemaining+1 {
			t.Fatalf("base64 with user %q is masked as %q", user, masked)
		}
	})
}

func BenchmarkMask(b *testing.B) {
	for _, count := range []int{10, 1000, 10_000} {
		values := make([]string, count)
		for i := range values {
			values[i] = fmt.Sprintf("eyJhbGciOi-%020d", i)
		}
		set, text := newSet(values...), strings.Repeat("GET /orders?page=2 200 eyJhbGciOi-x "+values[count/2]+"\n", 10_000)
		b.Run(fmt.Sprint(count, " strings"), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				set.MaskText(text)
			}
		})
	}
}
