// Package httpstep implements the http step inside its pod: it sends one request, and emits the response as the step's
// output. Its log contains no value from a Secret. The response is emitted unchanged, and the operator masks it.
package httpstep

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"sluice.dev/sluice/internal/executor/httpstep/request"
	"sluice.dev/sluice/internal/executor/protocol"
	"sluice.dev/sluice/internal/workflow/mask"
)

// LookupEnv reads an environment variable of the container, like os.LookupEnv.
type LookupEnv func(name string) (string, bool)

// RunStep sends the request that the environment describes. An error fails the step, and is safe to print.
func RunStep(ctx context.Context, env LookupEnv, log io.Writer) error {
	x := exchange{lookupEnv: env}
	encoded, _ := env(request.Env)
	if err := json.Unmarshal([]byte(encoded), &x.spec); err != nil {
		return fmt.Errorf("this program is run by the Sluice operator, which puts a request in $%s: %w", request.Env, err)
	}
	output, failure := x.sendRequest(ctx, log)
	problem := ""
	if failure != nil {
		problem = failure.Error()
	}
	return errors.Join(failure, protocol.EmitFrame(env, log, protocol.Content{Output: output, ErrorMessage: problem}))
}

// exchange is one request and its response.
type exchange struct {
	lookupEnv LookupEnv
	spec      request.Request

	secrets *mask.Set
	// secretHeaders names the headers whose values are secret.
	secretHeaders []string
	// secretHost is the host name of the URL if the URL comes from a Secret.
	secretHost string
	// connected is set once a connection is established, after which an error may contain request data that the server
	// echoed.
	connected atomic.Bool
}

// isNotification reports whether the request contains a link. A server may echo the link in any encoding, so only the
// status code and Retry-After of the response are kept.
func (x *exchange) isNotification() bool { return x.spec.LinkPlaceholder != "" }

func (x *exchange) sendRequest(ctx context.Context, log io.Writer) ([]byte, error) {
	req, err := x.newRequest(ctx)
	if err != nil {
		return nil, x.redactError(err)
	}
	client, err := x.newClient()
	if err != nil {
		return nil, x.redactError(err)
	}
	defer client.CloseIdleConnections()
	response, err := client.Do(req)
	if errors.As(err, &x509.UnknownAuthorityError{}) {
		return nil, x.redactError(fmt.Errorf("%w; to trust that authority, give its certificate in caFrom", unwrapURLError(err)))
	} else if err != nil {
		return nil, x.redactError(fmt.Errorf("the request failed: %w", unwrapURLError(err)))
	}
	defer response.Body.Close()

	status := strings.TrimSpace(fmt.Sprint("HTTP ", response.StatusCode, " ", http.StatusText(response.StatusCode)))
	output, err := x.buildOutput(response)
	switch accepted := response.StatusCode/100 == 2 || x.isExpectedStatus(response.StatusCode); {
	case err != nil && (!accepted || !errors.Is(err, errTooLarge)):
		return output, fmt.Errorf("%s: %w", status, x.redactError(err))
	case err != nil:
		// The operator detects the exceeded limit from the size of the output frame, as it does for a script.
		return make([]byte, protocol.MaxSize+1), nil
	case !accepted:
		return output, errors.New(status)
	}
	_, err = fmt.Fprintln(log, status)
	return output, err
}

func (x *exchange) isExpectedStatus(status int) bool {
	return slices.ContainsFunc(x.spec.ExpectStatus, func(expected int32) bool { return int(expected) == status })
}

// redactError returns err with secret values, the secret host and any echoed link removed.
func (x *exchange) redactError(err error) error {
	if x.isNotification() && x.connected.Load() && !errors.As(err, &redirectError{}) {
		return errors.New("the request was sent and got no valid response")
	}
	text := x.secrets.MaskFragments(err.Error())
	if x.secretHost != "" {
		text = strings.ReplaceAll(text, x.secretHost, mask.Placeholder)
	}
	return errors.New(text)
}

// unwrapURLError removes the URL that net/http and net/url add to errors, because its query may contain a credential.
func unwrapURLError(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
