package extract

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"trawl/internal/crawl"
)

func loginForm(t *testing.T, page, selector string, names ...string) (Form, error) {
	t.Helper()
	return extractor(t, &crawl.Crawl{}).LoginForm(t.Context(), htmlPage(page), names, selector)
}

func TestLoginFormIsSubmittedAsABrowserWould(t *testing.T) {
	page := `<form action=/search><input name=q></form>
		<form action=/other><input name=user><input type=password name=pass><input type=password name=again></form>
		<form id=f method=post action="../in"><input type=hidden name=csrf value="a&amp;b"><input name=user><input type=password name=pass>
		<input type=checkbox name=keep checked><input type=checkbox name=spam><input name=off disabled>
		<select name=s><option>1<option selected>2</select><button name=go value=in></button><input type=submit name=other></form>
		<input form=f type=hidden name=outside value=1>`
	for _, names := range [][]string{{"user", "pass"}, {"unknown"}, nil} {
		form, err := loginForm(t, page, "", names...)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, form.Action.Target(), "/a/in")
		equal(t, form.Values, url.Values{"csrf": {"a&b"}, "user": {""}, "pass": {""}, "keep": {"on"}, "s": {"2"}, "go": {"in"}, "outside": {"1"}})
	}
	form, _ := loginForm(t, `<table><form><tr><td><input type=password name=p value=x></td></tr></form></table>`, "")
	equal(t, form.Values, url.Values{"p": {"x"}})
	if _, err := loginForm(t, `<form><input name=q></form>`, "", "user"); !errors.Is(err, ErrNoForm) {
		t.Errorf("a search form gives %v", err)
	}
}

// credentials is a form with the usual two inputs.
func credentials(attributes, more string) string {
	return "<form " + attributes + "><input name=user><input type=password name=pass>" + more + "</form>"
}

func TestLoginFormIsToldFromASignUpFormWithTheSameInputs(t *testing.T) {
	const mark = "<input type=hidden name=right>"
	for name, forms := range map[string][2]string{
		"action":          {credentials("action=/register", ""), credentials("action=/session", mark)},
		"only one action": {credentials("action=/sign_up", ""), credentials("action=/x", mark)},
		"last word":       {credentials("action=/login?do=register", ""), credentials("action=/registration/login", mark)},
		"button":          {credentials("", "<button>Create an account</button>"), credentials("", "<button>Sign in</button>"+mark)},
		"German":          {credentials("", "<input type=submit value=Registrieren>"), credentials("", "<input type=submit value=Anmelden>"+mark)},
		"class":           {credentials(`class="form register"`, ""), credentials("class=registered-customers", mark)},
		"autocomplete":    {"<form><input name=user><input type=password name=pass autocomplete=new-password></form>", credentials("", mark)},
	} {
		for _, page := range []string{forms[0] + forms[1], forms[1] + forms[0]} {
			if form, err := loginForm(t, page, "", "user", "pass"); err != nil || !form.Values.Has("right") {
				t.Errorf("%s: got %v, %v from %s", name, form.Values, err, page)
			}
		}
	}
}

func TestLoginFormInDoubtIsRefusedUntilTheSelectorNamesIt(t *testing.T) {
	two := credentials("action=/a", "") + "<div id=mine>" + credentials("action=/b", "<i class=mark></i>") + "</div>"
	for _, page := range []string{two, credentials("action=/register", "")} {
		if _, err := loginForm(t, page, "", "user", "pass"); !errors.Is(err, ErrFormInDoubt) || !strings.Contains(err.Error(), "<form action=") {
			t.Errorf("%s gives %v", page, err)
		}
	}
	for _, selector := range []string{"form[action='/b']", "#mine", ".mark"} {
		form, err := loginForm(t, two, selector, "user", "pass")
		if err != nil || form.Action.Path() != "/b" {
			t.Errorf("%s gives %v, %v", selector, form.Action, err)
		}
	}
	if _, err := loginForm(t, two, "#absent", "user", "pass"); !errors.Is(err, ErrNoForm) {
		t.Errorf("a selector without a match gives %v", err)
	}
	if _, err := loginForm(t, strings.Repeat(credentials("action=/a", ""), 2), "", "user", "pass"); err != nil {
		t.Errorf("two copies of one form give %v", err)
	}
}

func TestFormIsEncodedAsItAsks(t *testing.T) {
	const token = `<input type=hidden name=token value='a"&b'>`
	for page, want := range map[string]string{
		credentials("", token):                                                     "application/x-www-form-urlencoded",
		credentials("enctype=Multipart/Form-Data", token):                          "multipart/form-data",
		credentials("", token+"<button formenctype=multipart/form-data></button>"): "multipart/form-data",
	} {
		form, err := loginForm(t, page, "")
		if err != nil {
			t.Fatal(err)
		}
		body, contentType := form.Encode()
		request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
		request.Header.Set("Content-Type", contentType)
		mediaType, _, _ := strings.Cut(contentType, ";")
		equal(t, []string{mediaType, request.PostFormValue("token")}, []string{want, `a"&b`})
	}
}
