package form_test

import (
	"encoding/json"
	"html/template"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	api "sluice.dev/sluice/api/v1alpha1"
	answerform "sluice.dev/sluice/internal/approval/form"
)

func buildForm(g Gomega, pause string) *answerform.Form {
	var status api.PauseStatus
	g.Expect(yaml.UnmarshalStrict([]byte(pause), &status)).To(Succeed())
	f, err := answerform.NewForm(answerform.NewPrompt(&status, nil))
	g.Expect(err).NotTo(HaveOccurred())
	return f
}

func TestParseSubmission(t *testing.T) {
	const absent = "absent"
	for _, c := range []struct{ pause, input, expected, expectedError string }{
		{`answers: [approve, "no "]`, "no ", `"no "`, ""},
		{`answers: [approve]`, "maybe", "", "Your answer must be one of the choices."},
		{`answers: [approve]`, absent, "", "Your answer is required."},
		{`{}`, " Zoë\r\nsays ", `" Zoë\nsays "`, ""},
		{`{}`, " \r\n", "", "Your answer is required."},
		{`answers: ["a", "a "]`, "a ", `"a "`, ""},
		{`fields: [{name: f}]`, "  a: 1\r\n  b: 2\r\n", `"  a: 1\n  b: 2\n"`, ""},
		{`fields: [{name: f}]`, "# ", `"# "`, ""},
		{`fields: [{name: f, enum: ["a", " a"]}]`, " a", `" a"`, ""},
		{`fields: [{name: f, default: "x\r\n"}]`, "x\r\n", `"x\r\n"`, ""},
		{`fields: [{name: f, type: Number}]`, " ", "", ""},
		{`fields: [{name: f, pattern: "[0-9]+"}]`, "7 ", "", `f must match [0-9]+, but is "7 ", with white space`},
		{`{}`, strings.Repeat("é", 4097), "", "Your answer must be at most 4,096 characters long."},
		{`fields: [{name: f, type: Number}]`, " +2.50 ", `2.5`, ""},
		{`fields: [{name: f, type: Number}]`, "", "", ""},
		{`fields: [{name: f, type: Number}]`, "1,5", "", "f must be a number"},
		{`fields: [{name: f, type: Number}]`, "12345678901234567890123", "", "f contains a number with more digits"},
		{`fields: [{name: f, type: Number, default: 3}]`, absent, `3`, ""},
		{`fields: [{name: f, type: Number, default: 3}]`, "", "", "f is required."},
		{`fields: [{name: f, type: Number, enum: [1, 2]}]`, "2", `2`, ""},
		{`fields: [{name: f, default: x}]`, "", `""`, ""},
		{`fields: [{name: f, default: "x\n"}]`, "x", `"x"`, ""},
		{`fields: [{name: f, required: true}]`, " ", `" "`, ""},
		{`fields: [{name: f, required: true}]`, "", "", "f is required."},
		{`fields: [{name: f, pattern: "[0-9]+"}]`, "007", `"007"`, ""},
		{`fields: [{name: f, pattern: "[0-9]+"}]`, "x", "", "f must match"},
		{`fields: [{name: f, type: Boolean, default: true}]`, "false", `false`, ""},
		{`fields: [{name: f, type: Array}]`, "[1,\r\n2]", `[1,2]`, ""},
		{`fields: [{name: f, type: Array}]`, "{}", "", "f must be of type Array"},
	} {
		t.Run(c.pause, func(t *testing.T) {
			g := NewWithT(t)
			f, posted := buildForm(g, c.pause), url.Values{}
			if c.input != absent {
				posted.Set(f.Fields[0].Control, c.input)
			}
			spec, ok := f.ParseSubmission(posted)
			g.Expect(ok).To(Equal(c.expectedError == ""))
			g.Expect(f.Fields[0].Error).To(HavePrefix(c.expectedError))
			if spec.Answer != "" {
				g.Expect(json.Marshal(spec.Answer)).To(BeEquivalentTo(c.expected))
			} else {
				g.Expect(string(spec.Values["f"].Raw)).To(Equal(c.expected))
			}
		})
	}
}

func TestRenderHTMLEscapesMarkup(t *testing.T) {
	g := NewWithT(t)
	f := buildForm(g, `fields: [{name: a, description: "<b>", default: "\"><b>"}, {name: b, enum: ["<b>"]}, {name: c, type: Object}]`)
	f.ParseSubmission(url.Values{"field.c": {"</textarea><b>"}})
	g.Expect(f.RenderHTML()).To(WithTransform(func(html template.HTML) string { return string(html) },
		And(ContainSubstring("&lt;/textarea&gt;&lt;b&gt;"), Not(ContainSubstring("<b>")))))
}

func TestStringFieldIsATextAreaUnlessItsPatternExcludesNewlines(t *testing.T) {
	for field, expectedWidget := range map[string]string{
		`{name: f}`: "expanding", `{name: f, default: "a\nb"}`: "text", `{name: f, type: Number}`: "line",
		`{name: f, pattern: "OPS-[0-9]+"}`: "line", `{name: f, pattern: ".+"}`: "line", `{name: f, pattern: "(?s).+"}`: "expanding",
		`{name: f, pattern: '[\w\s]+'}`: "expanding", `{name: f, pattern: '(a\n)+'}`: "expanding",
	} {
		g := NewWithT(t)
		g.Expect(buildForm(g, "fields: ["+field+"]").Fields[0].Widget).To(Equal(expectedWidget), field)
	}
}

func TestApprovalOffersContinueOnAndADeclineAnswer(t *testing.T) {
	for _, c := range []struct{ answers, continueOn, expected []string }{
		{nil, nil, nil},
		{nil, []string{"proceed", "go"}, []string{"proceed", "go", "decline"}},
		{nil, []string{"Decline"}, []string{"Decline", "decline-2"}},
		{[]string{"a", "b"}, []string{"a"}, []string{"a", "b"}},
	} {
		prompt := answerform.Prompt{Answers: c.answers, ContinueOn: c.continueOn}
		NewWithT(t).Expect(prompt.ListChoices()).To(Equal(c.expected))
	}
}
