package web

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
	uiclient "sluice.dev/sluice/internal/ui/client"
)

const (
	pageSize = 50
	// maxRecentRuns is the number of runs displayed in each row of the Workflow list.
	maxRecentRuns = 12
)

// pagination holds the displayed range of a list, and the URLs of the adjacent pages.
type pagination struct {
	From, To, Total int
	Previous, Next  string
}

// paginateItems returns the items on the page that the request's page parameter selects.
func paginateItems[T any](r *http.Request, items []T) ([]T, pagination) {
	last := max((len(items)+pageSize-1)/pageSize, 1)
	number, _ := strconv.Atoi(r.FormValue("page")) // An invalid number selects page 1.
	number = min(max(number, 1), last)
	buildPageURL := func(to int) string {
		if to < 1 || to > last {
			return ""
		}
		query := r.URL.Query()
		query.Set("page", strconv.Itoa(to))
		return strings.TrimPrefix(r.URL.EscapedPath(), "/") + "?" + query.Encode()
	}
	from, to := (number-1)*pageSize, min(number*pageSize, len(items))
	return items[from:to], pagination{From: from + 1, To: to, Total: len(items), Previous: buildPageURL(number - 1), Next: buildPageURL(number + 1)}
}

// listScope tells a list template whether to render a namespace column.
type listScope struct{ AllNamespaces bool }

func (s *Server) getListScope() listScope { return listScope{AllNamespaces: s.cluster.Namespace == ""} }

type workflowRow struct {
	*api.Workflow
	// Recent holds its latest runs, oldest first.
	Recent []*api.Execution
}

type workflowListView struct {
	listScope
	Rows  []workflowRow
	Pager pagination
}

func (s *Server) loadWorkflowListPage(r *http.Request) (page, error) {
	workflows, err := s.cluster.ListWorkflows(r.Context())
	recent := map[types.NamespacedName][]*api.Execution{}
	for _, exe := range s.executions.ListExecutions() {
		if key := (types.NamespacedName{Namespace: exe.Namespace, Name: exe.Spec.WorkflowRef.Name}); len(recent[key]) < maxRecentRuns {
			recent[key] = slices.Insert(recent[key], 0, exe)
		}
	}
	content := workflowListView{listScope: s.getListScope()}
	workflows, content.Pager = paginateItems(r, workflows)
	for i := range workflows {
		w := &workflows[i]
		content.Rows = append(content.Rows, workflowRow{w, recent[types.NamespacedName{Namespace: w.Namespace, Name: w.Name}]})
	}
	return page{template: "workflows", Section: "workflows", Title: "Workflows", Content: content}, err
}

// buildRunTable is a list of runs.
type runTable struct {
	listScope
	Runs  []*api.Execution
	Pager pagination
	// IsFiltered is true if the user set a filter or a search. SearchScope is set for a search.
	IsFiltered  bool
	SearchScope string
}

func (s *Server) buildRunTable(r *http.Request, candidates []*api.Execution, matches func(*api.Execution) bool) runTable {
	table := runTable{listScope: s.getListScope()}
	for _, exe := range candidates {
		if matches(exe) {
			table.Runs = append(table.Runs, exe)
		}
	}
	table.Runs, table.Pager = paginateItems(r, table.Runs)
	return table
}

type historyView struct {
	uiclient.Filter
	Search    string
	Workflows []string
	Phases    []api.Phase
	Table     runTable
}

func (s *Server) loadHistoryPage(r *http.Request) (page, error) {
	filter := uiclient.Filter{Workflow: r.FormValue("workflow"), Phase: api.Phase(r.FormValue("phase"))}
	search := strings.TrimSpace(r.FormValue("q"))
	workflows := map[string]bool{filter.Workflow: true}
	for _, exe := range s.executions.ListExecutions() {
		workflows[exe.Spec.WorkflowRef.Name] = true
	}
	delete(workflows, "")
	table := s.buildRunTable(r, s.executions.SearchExecutions(search), filter.MatchesExecution)
	if table.IsFiltered = search != "" || filter != (uiclient.Filter{}); search != "" {
		table.SearchScope = uiclient.SearchScope
	}
	return page{template: "history", Section: "executions", Title: "Executions", Content: historyView{
		filter, r.FormValue("q"), slices.Sorted(maps.Keys(workflows)), uiclient.Phases, table,
	}}, nil
}

type queueView struct {
	listScope
	*uiclient.Queue
	Pager pagination
}

func (s *Server) loadQueuePage(r *http.Request) (page, error) {
	queue, err := s.executions.GetQueue(r.Context())
	if err != nil {
		return page{}, err
	}
	content := queueView{listScope: s.getListScope(), Queue: queue}
	queue.Runs, content.Pager = paginateItems(r, queue.Runs)
	return page{template: "queue", Section: "queue", Title: "Queue", Content: content}, nil
}

type inboxView struct {
	Questions []*questionCard
	Pager     pagination
	// After and Before are the deadlines, in Unix microseconds, of the nearest questions on the adjacent pages, or 0.
	// The script uses them to distinguish a closed question from one that has moved to another page.
	After, Before int64
}

func (s *Server) loadInboxPage(r *http.Request) (page, error) {
	var content inboxView
	all := s.executions.ListOpenQuestions(r.Context())
	open, pager := paginateItems(r, all)
	content.Pager = pager
	if pager.From > 1 {
		content.After = all[pager.From-2].Step.Pause.Deadline.UnixMicro()
	}
	if pager.To < len(all) {
		content.Before = all[pager.To].Step.Pause.Deadline.UnixMicro()
	}
	for _, question := range open {
		q, err := s.newQuestionCard(r, question.Run, question.Step)
		if err != nil {
			return page{}, err
		}
		q.InInbox = true
		content.Questions = append(content.Questions, q)
	}
	return page{template: "inbox", Section: "inbox", Title: "Inbox", Content: content}, nil
}
