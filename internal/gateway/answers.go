package gateway

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "sluice.dev/sluice/api/v1alpha1"
	answerform "sluice.dev/sluice/internal/approval/form"
	"sluice.dev/sluice/internal/approval/link"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/storage/records"
	"sluice.dev/sluice/internal/storage/speccache"
	"sluice.dev/sluice/internal/workflow/plan"
	"sluice.dev/sluice/internal/workflow/steppath"
)

const (
	maxAnswerBody = 256 << 10
	maxNameLength = 100
	// maxConcurrentAnswers limits the concurrent requests that have a valid link.
	maxConcurrentAnswers = 64
	// responseStatusTimeout is how long a request waits for the manager to accept or refuse a Response.
	responseStatusTimeout = 10 * time.Second
)

// answerHandler serves the page of an answer link. It only creates a Response; the manager accepts or refuses it.
type answerHandler struct {
	client        client.WithWatch
	records       *records.Store
	specCache     *speccache.Cache
	getSigningKey func() (key []byte, ok bool)
	semaphore     chan struct{}
}

func newAnswerHandler(c client.WithWatch, store *records.Store, namespace string) *answerHandler {
	keys := newTTLCache(func(ctx context.Context, namespace string) ([]byte, error) {
		key, err := link.ReadKey(ctx, c, namespace)
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot read the link signing key; the manager creates it when it first starts")
		}
		return key, err
	})
	return &answerHandler{
		client: c, records: store, specCache: speccache.New(store), semaphore: make(chan struct{}, maxConcurrentAnswers),
		getSigningKey: func() ([]byte, bool) {
			key, err := keys.getValue(namespace)
			return key, err == nil
		},
	}
}

func (a *answerHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p, err := a.handleRequest(r)
	if err != nil {
		log.FromContext(r.Context()).Error(err, "Cannot serve an answer page")
		p = answerPage{notice: noticeUnavailable}
	}
	p.writeResponse(w)
}

func (a *answerHandler) handleRequest(r *http.Request) (answerPage, error) {
	key, ok := a.getSigningKey()
	if !ok {
		return answerPage{notice: noticeUnavailable}, nil
	}
	// Chat and email clients often include trailing punctuation in a link.
	token := strings.TrimRightFunc(r.PathValue("token"), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	claims, err := link.VerifyToken(key, token, time.Now())
	switch {
	case errors.Is(err, link.ErrExpired):
		return answerPage{notice: noticeExpired}, nil
	case err != nil:
		return answerPage{notice: noticeInvalid}, nil
	case r.ParseForm() != nil:
		return answerPage{notice: noticeMalformed}, nil
	}
	select {
	case a.semaphore <- struct{}{}:
		defer func() { <-a.semaphore }()
	default:
		return answerPage{notice: noticeUnavailable}, nil
	}

	ctx, cancel := context.WithTimeout(r.Context(), apiTimeout)
	defer cancel()
	p, err := a.loadQuestionPage(ctx, claims)
	if err != nil {
		return p, err
	}
	responseKey := client.ObjectKey{Namespace: claims.Namespace, Name: link.BuildResponseName(key, claims)}
	receipt := newReceipt(r, responseKey.Name, token)
	switch {
	case p.Form == nil:
		return a.loadResultPage(ctx, p, responseKey, receipt)
	case r.Method != http.MethodPost && p.excludesLink:
		return answerPage{notice: noticeLinkExcluded}, nil
	case r.Method != http.MethodPost:
		return p, nil
	}
	spec, ok := p.parseSubmission(r)
	if !ok {
		return p, nil
	}
	spec.Execution, spec.PauseID = claims.Execution, claims.PauseID
	response := &api.Response{ObjectMeta: metav1.ObjectMeta{Namespace: responseKey.Namespace, Name: responseKey.Name}, Spec: spec}
	metav1.SetMetaDataAnnotation(&response.ObjectMeta, annotationReceipt, receipt.Value)
	stored, err := a.createResponse(ctx, response)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot store an answer", "namespace", claims.Namespace, "execution", claims.Execution)
		p.notice = noticeNotStored
		return p, nil
	}
	if stored.Status.Phase != api.Refused && !isSameAnswer(stored.Spec, spec) {
		return answerPage{notice: noticeAnswered}, nil
	}
	receipt.Value = stored.Annotations[annotationReceipt]
	p.receipt = receipt
	p.setResult(spec.Answer, a.waitForResponseStatus(r.Context(), stored))
	return p, nil
}

// loadResultPage returns the result of the link's Response if the request has its receipt, and otherwise closedPage.
func (a *answerHandler) loadResultPage(ctx context.Context, closedPage answerPage, responseKey client.ObjectKey, receipt *http.Cookie) (answerPage, error) {
	var response api.Response
	if receipt.Value != "" {
		if err := a.client.Get(ctx, responseKey, &response); client.IgnoreNotFound(err) != nil {
			return answerPage{}, err
		}
	}
	if receipt.Value == "" || response.Annotations[annotationReceipt] != receipt.Value {
		return answerPage{notice: closedPage.notice}, nil
	}
	closedPage.receipt = receipt
	closedPage.setResult(response.Spec.Answer, a.waitForResponseStatus(ctx, &response))
	return closedPage, nil
}

// createResponse creates response, or returns the link's existing Response. A second Response could not succeed where
// the first was refused, because the form has already rejected every correctable error.
func (a *answerHandler) createResponse(ctx context.Context, response *api.Response) (*api.Response, error) {
	if err := a.client.Create(ctx, response); !apierrors.IsAlreadyExists(err) {
		return response, err
	}
	var existing api.Response
	return &existing, a.client.Get(ctx, client.ObjectKeyFromObject(response), &existing)
}

// isSameAnswer compares parsed values, because the API server re-encodes their JSON.
func isSameAnswer(a, b api.ResponseSpec) bool {
	x, errX := offload.ParseObject(a.Values)
	y, errY := offload.ParseObject(b.Values)
	return a.By == b.By && a.Answer == b.Answer && errX == nil && errY == nil && x.Equal(y)
}

// loadQuestionPage returns the page for a link: a form if its pause is open, and otherwise a notice with the reason.
func (a *answerHandler) loadQuestionPage(ctx context.Context, claims link.Claims) (answerPage, error) {
	exe := &api.Execution{}
	var steps []api.StepStatus
	err := a.client.Get(ctx, client.ObjectKey{Namespace: claims.Namespace, Name: claims.Execution}, exe)
	if err == nil && exe.UID == claims.UID {
		exe, steps, err = a.records.ReadSteps(ctx, exe)
	}
	if client.IgnoreNotFound(err) != nil {
		return answerPage{}, err
	}
	step, path := steppath.FindPause(steps, steppath.SelectInline, claims.PauseID)
	p := answerPage{Workflow: exe.Spec.WorkflowRef.Name, Execution: exe.Name, Preview: exe.Spec.IsPreview(), Step: step}
	switch {
	case step != nil && step.Pause.Response != nil:
		p.notice = noticeAnswered
		return p, nil
	case step == nil || !step.Phase.IsActive() || exe.Spec.Cancel:
		p.notice = noticeClosed
		return p, nil
	}
	definition, err := a.specCache.GetDefinition(ctx, exe)
	if err != nil {
		return answerPage{}, err
	}
	var compiled *plan.Plan
	if definition != nil {
		compiled = definition.Plan
	}
	prompt := answerform.NewPrompt(step.Pause, compiled.FindStep(string(path)))
	p.excludesLink = prompt.Responders != nil && !prompt.Responders.Link
	p.Form, err = answerform.NewForm(prompt)
	return p, err
}

// parseSubmission validates the posted form. If it is invalid, it sets the page's errors and returns false.
func (p *answerPage) parseSubmission(r *http.Request) (api.ResponseSpec, bool) {
	spec, ok := p.Form.ParseSubmission(r.PostForm)
	// The name is displayed in terminals and messages, so reduce it to one line without control characters.
	p.Name = strings.Join(strings.FieldsFunc(r.PostForm.Get("name"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " ")
	if utf8.RuneCountInString(p.Name) > maxNameLength {
		p.NameError, ok = "Your name must be at most 100 characters long.", false
	}
	spec.Link, spec.By = true, "link"
	if p.Name != "" {
		spec.By += ":" + p.Name
	}
	if !ok {
		p.notice = noticeValidationFailed
	}
	return spec, ok
}

// waitForResponseStatus waits until the manager sets the Response's phase. It returns an empty status after
// responseStatusTimeout.
func (a *answerHandler) waitForResponseStatus(ctx context.Context, response *api.Response) api.ResponseStatus {
	if response.Status.Phase != "" {
		return response.Status
	}
	ctx, cancel := context.WithTimeout(ctx, responseStatusTimeout)
	defer cancel()
	watch, err := a.client.Watch(ctx, &api.ResponseList{}, client.InNamespace(response.Namespace),
		client.MatchingFields{metav1.ObjectNameField: response.Name},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: response.ResourceVersion}})
	if err != nil {
		return api.ResponseStatus{}
	}
	defer watch.Stop()
	for event := range watch.ResultChan() {
		if updated, ok := event.Object.(*api.Response); ok && updated.Status.Phase != "" {
			return updated.Status
		}
	}
	return api.ResponseStatus{}
}
