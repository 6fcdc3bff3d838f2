package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

// waitForPause waits until step is awaiting a Response, and returns its pause status.
func waitForPause(run harness.Run, step string) *api.PauseStatus {
	GinkgoHelper()
	Eventually(run.PollStepState(step)).Should(Equal("Pending/AwaitingResponse"))
	return run.GetStep(step).Pause
}

// sendResponse creates a Response as user, in the group system:masters. fields is YAML, such as "answer: approve".
func sendResponse(run harness.Run, pauseID, user, fields string) *api.Response {
	GinkgoHelper()
	response := &api.Response{
		ObjectMeta: metav1.ObjectMeta{Namespace: run.Namespace, GenerateName: user + "-"},
		Spec:       api.ResponseSpec{Execution: run.Name, PauseID: pauseID, By: user},
	}
	Expect(yaml.UnmarshalStrict([]byte(fields), &response.Spec)).To(Succeed())
	Expect(cluster.NewClientAs(user, append([]string{"system:masters"}, response.Spec.Groups...)...).Create(context.Background(), response)).To(Succeed())
	return response
}

// waitForResponseStatus waits until response has a phase, and returns its status.
func waitForResponseStatus(response *api.Response) api.ResponseStatus {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		g.Expect(cluster.Client.Get(context.Background(), client.ObjectKeyFromObject(response), response)).To(Succeed())
		g.Expect(response.Status.Phase).NotTo(BeEmpty())
	}).Should(Succeed())
	return response.Status
}

// answerAsAlice waits for the pause of step, responds as alice, and asserts that the Response is Accepted.
func answerAsAlice(run harness.Run, step, fields string) {
	GinkgoHelper()
	Expect(waitForResponseStatus(sendResponse(run, waitForPause(run, step).ID, "alice", fields))).To(HaveField("Phase", api.Accepted))
}

func getAdmissionState(run harness.Run) api.AdmissionState {
	return run.GetExecution().Status.Admission.State
}
