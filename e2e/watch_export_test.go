package e2e

import (
	"encoding/csv"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/parquet-go/parquet-go"

	"trawl/internal/ops/demo"
	"trawl/internal/testing/emulator"
)

func TestExportWritesEachFormatWithTheRulesColumns(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 2)
	shop.tagged("/p/0", `<h1>=1+1</h1><i class=sku>S0</i>`)
	p := shop.project(t, boutiqueRules)
	p.write("kept.csv", "yesterday's")
	p.do("export", "-o", "kept.csv").exits(1).says("has no state")
	p.run()
	p.do("export", "-o", "./crawl.yaml").exits(2).says("is the crawl file")
	p.do("export", "-o", "prices.xlsx").exits(2).says("does not write .xlsx")
	p.do("export", "-o", "kept.csv").exits(0)
	text, _ := os.ReadFile(p.path("kept.csv"))
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil || len(rows) != 3 {
		t.Fatalf("%v in %s", err, text)
	}
	equal(t, "header", strings.Join(rows[0], " "), "type id geo pool state version url region first_seen last_seen last_changed sku name price")
	equal(t, "fields", [][]string{rows[1][11:], rows[2][11:]}, [][]string{{"S0", "'=1+1", ""}, {"S1", "Mug 1", "10.50"}})
	p.do("export", "--format", "csv", "--bom").exits(0).prints("\ufefftype,id")
	p.do("export", "--pages", "--format", "csv").exits(0).prints("url,geo,pool,state", shop.URL+"/p/1,default,default,done,,200")

	type named struct {
		Name string `parquet:"name,optional"`
	}
	p.do("export", "-o", "out.parquet").exits(0)
	names, err := parquet.ReadFile[named](p.path("out.parquet"))
	equal(t, fmt.Sprint("Parquet: ", err), names, []named{{"=1+1"}, {"Mug 1"}})

	equal(t, "since an hour", len(p.records("--since", "1h")), 2)
	equal(t, "since a later day", len(p.records("--since", "2999-01-01")), 0)
	for flags, says := range map[string]string{
		"--format xml": "unknown format", "--type prodcut": "it has product", "--geo fr": "no geo", "--since soon": "is not a time",
		"--follow": "needs --to", "--to out.csv": "use -o", "--to env:UNSET": "not set", "--pages --history": "--pages",
	} {
		p.do("export", strings.Fields(flags)...).exits(2).says(says)
	}
	p.do("export", "-o", "no/such/folder.csv").exits(1).says("no/such")
}

func TestANewUserGetsFromAURLToPricesInPostgres(t *testing.T) {
	t.Parallel()
	shop := demo.NewShop()
	server := httptest.NewServer(shop)
	t.Cleanup(server.Close)
	database := emulator.Postgres(t)
	p := newProject(t, "")
	p.env = append(p.env, "DATABASE_URL="+database)
	file := strings.TrimSpace(p.trawl("init", server.URL).exits(0).says("next: trawl run").stdout)
	p.trawl("run", file).exits(0)
	p.trawl("export", file, "--to", database).exits(0).says(fmt.Sprintf("wrote %d records to", len(shop.Products())))

	connection, err := pgx.Connect(t.Context(), database)
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close(t.Context())
	inStep := func() bool {
		rows, _ := connection.Query(t.Context(), `SELECT id || ' ' || price::numeric(12, 2) FROM product`)
		got, err := pgx.CollectRows(rows, pgx.RowTo[string])
		all, right := ";"+strings.Join(got, ";")+";", 0
		for _, product := range shop.Products() {
			right += strings.Count(all, ";"+product.SKU+" "+product.Prices[demo.US]+";")
		}
		return err == nil && right == len(got) && right == len(shop.Products())
	}
	equal(t, "prices are right", inStep(), true)
	nextDay := func() {
		shop.NextDay()
		equal(t, "yesterday's prices are right", inStep(), false)
		p.trawl("recrawl", file).exits(0)
		p.trawl("run", file).exits(0)
	}

	follow := p.launch(p.command("export", file, "--to", "env:DATABASE_URL", "--follow", "--interval", "100ms"))
	eventually(t, "the first pass", func() bool { return strings.Contains(follow.stderr.String(), "wrote") })
	nextDay()
	eventually(t, "the new prices", inStep)
	follow.signal(os.Interrupt).exits(130)
	nextDay()
	p.trawl("export", file, "--to", "env:DATABASE_URL").exits(0)
	equal(t, "prices are right after the interruption", inStep(), true)

	wrong := p.trawl("export", file, "--to", strings.Replace(database, emulator.PostgresPassword, "n0t-the-password", 1)).exits(1).says("password")
	if strings.Contains(wrong.stderr, "n0t-the-password") {
		t.Errorf("the password is in %s", wrong)
	}
	p.trawl("init", server.URL).exits(1).says("already exists", "--force")
}
