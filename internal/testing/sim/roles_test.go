package sim

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"

	"trawl/internal/ops/deploy"
	"trawl/internal/port/table"
	"trawl/internal/stage"
	"trawl/internal/stage/claim"
	"trawl/internal/stage/message"
	"trawl/internal/state"
)

// authorise fails the test if IAM would deny the call to the process's function. Every
// scenario passes through it, so the calls that only a fault provokes are checked too.
func (p *process) authorise(name table.Name, call deploy.TableCall) {
	if p.access != nil && !slices.Contains(p.access[name], call) {
		p.region.world.t.Errorf("%s would be denied %s on %s; allow it in deploy.TableAccess", p.name, call, name)
	}
}

func (p *process) authoriseWrites(name table.Name, writes []table.Write) {
	for _, write := range writes {
		if write.Delete {
			p.authorise(name, deploy.DeleteItem)
		} else {
			p.authorise(name, deploy.PutItem)
		}
	}
}

var errDenied = errors.New("denied")

// withoutQueries is a role that lacks Query on the frontier.
type withoutQueries struct{ table.Store }

func (s withoutQueries) Range(ctx context.Context, name table.Name, r table.Range) ([]table.Item, error) {
	if name == table.Frontier {
		return nil, errDenied
	}
	return s.Store.Range(ctx, name, r)
}

func TestSpentBudgetDoesNotHideAFailureToGiveALeaseBack(t *testing.T) {
	tight := simple()
	tight.budget = 400
	scripted(t, tight, 0, func(w *world, r *region) {
		other := r.newProcess("run")
		var pack []byte
		claimer := &claim.Stage{Platform: stage.Lambda(), Slots: 1, Holder: "test", Send: func(_ context.Context, p *message.Pack) (err error) {
			pack, err = table.Marshal(p)
			return err
		}}
		for pack == nil && w.sleep(5*time.Second) {
			claimer.Round(w.ctx, []*state.State{other.State})
		}
		spender := table.Of[struct{}]{Store: other.Meter, Table: table.Records}
		var err error
		for i := 0; err == nil; i++ {
			_, err = spender.Update(w.ctx, table.Key{PK: "filler", SK: strconv.Itoa(i)}, func(*table.Row[struct{}]) (bool, error) { return true, nil })
		}

		d, denied := r.deployFunctions(), r.newProcess(deploy.Fetch)
		denied.State = state.New(w.crawl, state.Ports{Tables: withoutQueries{&port{denied}}, Region: r.name, Home: r.name, Replicas: 1})
		if err := d.fetchHandler(denied)(pack); !errors.Is(err, errDenied) {
			w.t.Errorf("without the permission, the message ended with %v", err)
		}
		if failed := d.metric(deploy.MetricFailedMessages); failed != 1.0 {
			w.t.Errorf("the metric of failed messages is %v", failed)
		}
		if err := d.fetch.invoke(pack); err != nil || w.requests() > 0 {
			w.t.Errorf("in its real role, fetch made %d requests and ended with %v", w.requests(), err)
		}
	})
}
