package lenient

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestCodeInALiteralReadsAsNullAndSparesTheData(t *testing.T) {
	for script, want := range map[string]string{
		`{on:!0,off:!1,half:.5,2:[!0]}`:                         `{"2":[true],"half":0.5,"off":false,"on":true}`,
		`{f:function(a,b){g('}',[a,b]);},n:1}`:                  `{"f":null,"n":1}`,
		`{f:(a)=>{return a},g(){h()},...rest,short,[k]:2,n:1}`:  `{"n":1,"f":null}`,
		`{sum:10*2,text:"a"+b,when:new Date(1,2),v:void 0,n:1}`: `{"n":1,"sum":null,"text":null,"v":null,"when":null}`,
		`{not:!ready,list:[1,f(2,3),4],first:[5,6][0]}`:         `{"first":null,"list":[1,null,4],"not":null}`,
		`{f:function(){`: `null`,
		`{a:1)}`:         `null`,
	} {
		value, _ := Literal(script)
		wanted, _ := Strict(want)
		if got, _ := json.Marshal(value); fmt.Sprint(value) != fmt.Sprint(wanted) {
			t.Errorf("%s reads as %s, want %s", script, got, want)
		}
	}
}

func TestNuxtStateIsExpanded(t *testing.T) {
	for script, want := range map[string]string{
		`[["ShallowReactive",1],{"data":2},{"a":3,"b":4,"loop":2,"none":-1,"at":6},"x",[3,5],2.50,["Date","2026-03-04"]]`: `{"data":{"a":"x","at":"2026-03-04","b":["x",2.50],"loop":null,"none":null}}`,
		`window.__NUXT__=(function(a,b){return {a:a,list:[b,"a"],c:x.a}}("x,y",-2.5));`:                                   `;state= {a:"x,y",list:[-2.5,"a"],c:x.a}}`,
		`window.__NUXT__=(function(a){return {b:a}})(1)`:                                                                  `;state= {b:1}}`,
		`[{"data":[1]}]`: `[{"data":[1]}]`,
	} {
		if got := ExpandNuxt(script); got != want {
			t.Errorf("%s expands to %s, want %s", script, got, want)
		}
	}
}

func TestNuxtStateThatDoublesAtEachLevelStaysBounded(t *testing.T) {
	var payload strings.Builder
	payload.WriteString(`[{"data":1}`)
	for next := 2; next < 200; next++ {
		fmt.Fprintf(&payload, ",[%d,%d]", next, next)
	}
	if size := len(ExpandNuxt(payload.String() + `,"x"]`)); size > maxExpanded {
		t.Errorf("it expands to %d bytes", size)
	}
}

func FuzzScriptsAreReadWithoutFailing(f *testing.F) {
	f.Add(`window.__NUXT__=(function(a,b){return {a:a,f(){},g:!0}}("x",.5));`)
	f.Add(`[["Reactive",1],{"a":2},[1,2]]`)
	f.Fuzz(func(t *testing.T, script string) {
		expanded := ExpandNuxt(script)
		if _, length := Literal(expanded); length > len(expanded) {
			t.Errorf("a literal of %d bytes in %q", length, expanded)
		}
	})
}
