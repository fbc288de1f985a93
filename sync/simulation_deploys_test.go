package sync

// This file has pipelines deploy, and pentests differ in scope. It draws from a source of its
// own, so that the seeds which do neither tell the same stories whatever changes here.

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// hosts is what the simulation does to the targets, and what the checker needs to know of that.
type hosts struct {
	rand *rand.Rand
	// deployTimeout is zero unless claims wait for their deployment.
	deployTimeout time.Duration
	twoScopes     bool
	// deployed has the times of the reports by host, and started when findingsync started each session.
	deployed map[string][]time.Time
	started  map[string]time.Time
}

// drawHosts lets the seed choose whether claims wait for a deployment, and whether scopes differ.
func (w *world) drawHosts(seed uint64) {
	h := &hosts{rand: rand.New(rand.NewPCG(seed, 1)), deployed: map[string][]time.Time{}, started: map[string]time.Time{}}
	w.hosts, h.twoScopes = h, h.rand.IntN(3) == 0
	// Both timeouts end while the world settles down.
	if h.deployTimeout = []time.Duration{0, 0, 0, 0, 25 * time.Minute, 20 * time.Hour}[h.rand.IntN(6)]; h.deployTimeout > 0 {
		w.retest += fmt.Sprintf(", after: deploy, deploy_timeout: %v", h.deployTimeout)
		w.tell("claims wait up to %v for a deployment", h.deployTimeout)
	}
}

// scope returns that of a new pentest.
func (h *hosts) scope() string {
	if h != nil && h.twoScopes && h.rand.IntN(2) == 0 {
		return "The till."
	}
	return "The shop."
}

// endSprint may have engineers close all of a tracker's open tickets, so that retests of two scopes meet on a host.
func (w *world) endSprint() {
	if !w.hosts.twoScopes || w.hosts.rand.IntN(6) > 0 {
		return
	}
	time.Sleep(time.Second)
	r := w.remotes[0]
	for _, ticket := range r.Tickets() {
		if ticket.Closed == "" {
			r.Close(sandbox.Engineer, ticket.Key, sandbox.Fixed)
			w.claims++
			w.tell("engineer closes %s as fixed, with all others", ticket.Key)
		}
	}
	time.Sleep(5 * time.Millisecond)
}

// deploy may have a pipeline report a deployment, or someone say /deployed.
func (w *world) deploy() {
	h := w.hosts
	if h.deployTimeout == 0 || h.rand.IntN(5) >= 2 {
		return
	}
	time.Sleep(time.Duration(1+h.rand.IntN(2000)) * time.Millisecond)
	defer time.Sleep(time.Millisecond)
	if h.rand.IntN(4) == 0 {
		if r, ticket, ok := w.anyTicket(); ok {
			r.Comment(sandbox.Engineer, ticket.Key, "/deployed")
			w.tell("engineer says /deployed on %s", ticket.Key)
		}
		return
	}
	host, version := []string{shopHost, shopHost, "elsewhere.example"}[h.rand.IntN(3)], []string{"", "2.4"}[h.rand.IntN(2)]
	w.tell("a pipeline deploys %s %s", host, version)
	h.deployed[host] = append(h.deployed[host], time.Now())
	w.inProcess(func(context.Context) {
		if _, err := w.engine.RecordDeployment(host, version, "pipeline"); !w.dead {
			w.must(err)
		}
	})
}
