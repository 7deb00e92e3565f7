package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"
)

// twoForms is a members' shop whose login page has another form with the same inputs first. Its login wants multipart.
func twoForms(t *testing.T, otherAction, loginAction string) *members {
	m := newMembers(t, 2)
	const inputs = `<input type=hidden name=token value=t><input name=user><input type=password name=pass></form>`
	m.handle("/login", reply(200, `<form method=post action=`+otherAction+`>`+inputs+
		`<form class=second method=post enctype=multipart/form-data action=`+loginAction+`>`+inputs, "Set-Cookie", "XSRF-TOKEN=t; Path=/"))
	m.handle(loginAction, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/form-data") {
			http.Error(w, "not multipart", http.StatusUnsupportedMediaType)
			return
		}
		m.logIn(w, r)
	})
	return m
}

func TestPasswordGoesToTheLoginFormAndNotToTheSignUpForm(t *testing.T) {
	t.Parallel()
	m := twoForms(t, "/register", "/session")
	p := m.project(t, membersLoggedOut, "", "ann")
	p.run()
	m.wantsWhole(t, p, 2)
	equal(t, "requests to sign up", len(m.asked("/register")), 0)
}

func TestNoPasswordIsSentInDoubtUntilTheFileNamesTheForm(t *testing.T) {
	t.Parallel()
	m := twoForms(t, "/a", "/b")
	p := m.project(t, membersLoggedOut, "", "ann")
	p.do("run").exits(1)
	p.do("status").prints(`<form action="/a">`, "login.selector")
	equal(t, "passwords sent", len(m.asked("/a"))+len(m.asked("/b")), 0)

	file, err := os.ReadFile(p.path(crawlFile))
	if err != nil {
		t.Fatal(err)
	}
	p.write(crawlFile, strings.Replace(string(file), "login: {", "login: {selector: .second, ", 1))
	p.run()
	m.wantsWhole(t, p, 2)
}
