package doctor

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"trawl/internal/crawl"
	"trawl/internal/ops/deploy"
	"trawl/internal/testing/emulator"
)

const home = "us-east-1"

// answer is what AWS says to a request whose body holds a text.
type answer struct {
	asked  string
	status int
	body   string
}

func stackIs(name, status string) answer {
	return answer{"StackName=" + name, http.StatusOK, "<DescribeStacksResponse><DescribeStacksResult><Stacks><member><StackStatus>" +
		status + "</StackStatus></member></Stacks></DescribeStacksResult></DescribeStacksResponse>"}
}

func stackRefused(name, code, message string) answer {
	return answer{"StackName=" + name, http.StatusBadRequest,
		fmt.Sprintf("<ErrorResponse><Error><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>", code, message)}
}

// examOf stands in for an account in states that no emulator gets into. Whatever has no answer does not exist.
func examOf(t *testing.T, answers ...answer) *regionExam {
	answers = append(answers, stackRefused("", "ValidationError", "Stack does not exist"),
		answer{"", http.StatusBadRequest, `{"__type": "ResourceNotFoundException"}`})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		a := answers[slices.IndexFunc(answers, func(a answer) bool { return strings.Contains(string(request), a.asked) })]
		w.WriteHeader(a.status)
		_, _ = io.WriteString(w, a.body)
	}))
	t.Cleanup(server.Close)
	return &regionExam{subject: Subject{Crawl: &crawl.Crawl{}}, home: home, cfg: emulator.Config(server.URL, home)}
}

// wantFindings takes each as its level, a colon, and a part of its message or remedy.
func wantFindings(t *testing.T, e *regionExam, want ...string) {
	t.Helper()
	same := slices.EqualFunc(e.found.list, want, func(f Finding, want string) bool {
		level, part, _ := strings.Cut(want, ": ")
		return f.Level == Level(level) && strings.Contains(f.Message+" "+f.Remedy, part)
	})
	if !same {
		t.Errorf("got %+v\nwant %q", e.found.list, want)
	}
}

func TestTablesThatAFailedFirstDeployLeftAreNamed(t *testing.T) {
	records := answer{`"trawl-records"`, http.StatusOK, `{"Table": {}}`}
	for status, want := range map[string][]string{
		"":                  {"problem: no stack owns trawl-records,"},
		"ROLLBACK_COMPLETE": {"problem: describe-stack-events", "problem: --import-existing-resources"},
		"CREATE_COMPLETE":   {"ok: CREATE_COMPLETE"},
	} {
		e := examOf(t, records, stackIs("trawl-data", status))
		e.checkDataStack(t.Context())
		wantFindings(t, e, want...)
	}
	e := examOf(t)
	e.checkDataStack(t.Context())
	wantFindings(t, e, "warning: is not deployed")
}

func TestRegionThatIsNotEnabledIsAProblem(t *testing.T) {
	e := examOf(t, stackRefused("", "InvalidClientTokenId", "The security token included in the request is invalid"))
	e.run(t.Context(), true)
	wantFindings(t, e, "problem: enable-region --region-name "+home)
}

func TestSecretThatAFunctionCouldNotReadIsPointedOut(t *testing.T) {
	const current = `"VersionIdsToStages": {"1": ["AWSCURRENT"]}`
	for described, want := range map[string]string{
		current: "ok: exists",
		current + `, "KmsKeyId": "alias/aws/secretsmanager"`: "ok: exists",
		current + `, "KmsKeyId": "alias/mine"`:               "warning: alias/mine",
		current + `, "DeletedDate": 1`:                       "problem: restore-secret",
		`"Name": "browser"`:                                  "problem: has no value",
	} {
		e := examOf(t, answer{`"browser"`, http.StatusOK, "{" + described + "}"})
		e.subject.Crawl.Browser = deploy.ManagedSecret + "browser"
		e.checkSecrets(t.Context())
		wantFindings(t, e, want)
	}
}
