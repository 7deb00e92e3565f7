package dynamo

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"trawl/internal/port/table"
	"trawl/internal/port/table/tabletest"
	"trawl/internal/testing/emulator"
)

const region = "eu-central-1"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, endpoint string) *Store {
	t.Helper()
	s := New(emulator.Config(endpoint, region), "trawl")
	_, err := s.CreateTables(t.Context())
	must(t, err)
	return s
}

func sealed(sk, body string) table.Item {
	return table.Seal(table.Item{Key: table.Key{PK: "p", SK: sk}, Body: []byte(body)})
}

func TestConformance(t *testing.T) {
	tabletest.Run(t, func(t *testing.T) table.Store { return open(t, emulator.Dynalite(t)) })
}

func TestTablesAreMissingUntilCreatedOnce(t *testing.T) {
	s := New(emulator.Config(emulator.Dynalite(t), region), "trawl")
	it := sealed("s", `{}`)
	_, replicasErr := s.Replicas(t.Context())
	_, getErr := s.Get(t.Context(), table.Records, []table.Key{it.Key})
	for _, err := range []error{replicasErr, getErr, s.Write(t.Context(), table.Records, []table.Write{{Item: it}})[0]} {
		if !errors.Is(err, ErrNoTables) || !strings.Contains(err.Error(), "trawl tables create") || !strings.Contains(err.Error(), region) {
			t.Errorf("got %v", err)
		}
	}
	for _, want := range []int{len(table.Names()), 0} {
		if created, err := s.CreateTables(t.Context()); err != nil || len(created) != want {
			t.Fatalf("created %v, want %d tables: %v", created, want, err)
		}
	}
	if regions, err := s.Replicas(t.Context()); err != nil || !slices.Equal(regions, []string{region}) {
		t.Errorf("got %v, %v", regions, err)
	}
}

func TestCreatedTablesExpireTheirItems(t *testing.T) {
	endpoint := emulator.Moto(t)
	open(t, endpoint)
	out, err := open(t, endpoint).reader.DescribeTimeToLive(t.Context(),
		&dynamodb.DescribeTimeToLiveInput{TableName: aws.String(table.Sessions.Physical("trawl"))})
	must(t, err)
	if ttl := out.TimeToLiveDescription; ttl.TimeToLiveStatus != types.TimeToLiveStatusEnabled || *ttl.AttributeName != table.AttrExpires {
		t.Errorf("got %+v", ttl)
	}
}

func TestBodyBecomesPlainAttributes(t *testing.T) {
	attrs, err := encodeItem(sealed("s", `{"fields":{"price":12.50}}`))
	must(t, err)
	if price := attrs["fields"].(*types.AttributeValueMemberM).Value["price"].(*types.AttributeValueMemberN); price.Value != "12.50" {
		t.Errorf("got %q", price.Value)
	}
	for _, body := range []string{`{"token":"x"}`, `[1]`, `{`} {
		if _, err := encodeItem(sealed("s", body)); err == nil {
			t.Errorf("%s was accepted", body)
		}
	}
}
