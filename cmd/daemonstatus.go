package cmd

import (
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/report"
)

// ownTroubles are those of the running process, which the state file does not hold.
type ownTroubles struct {
	// state is set while cycles cannot use the state file.
	state atomic.Pointer[report.Attention]
	// reload is set from a refused reload until one is accepted.
	reload atomic.Pointer[report.Attention]
	// web has the tokens, password and certificate that were unusable at the last look.
	web atomic.Pointer[[]report.Attention]
}

func (o *ownTroubles) noteCycle(s report.Summary) {
	i := slices.IndexFunc(s.Failures, func(f report.Failure) bool { return f.Reason == report.StateFailed })
	if i < 0 {
		o.state.Store(nil)
		return
	}
	f := s.Failures[i]
	storeKeepingSince(&o.state, report.Attention{Reason: f.Reason, Subject: f.Subject, Detail: f.Detail, Remedy: f.Remedy, Since: s.Started})
}

func (o *ownTroubles) noteReload(err error) {
	if err == nil {
		o.reload.Store(nil)
		return
	}
	storeKeepingSince(&o.reload, report.Attention{
		Reason: report.ReloadRefused, Subject: "config", Since: time.Now().UTC(),
		Detail: "the reload was refused, so none of its changes holds: " + strings.ReplaceAll(err.Error(), "\n", "; "),
		Remedy: "correct the file, try it with `findingsync check --offline`, and reload again",
	})
}

func (o *ownTroubles) noteWebFiles(cfg *config.Config) {
	troubles := webFileTroubles(cfg, time.Now().UTC())
	for _, before := range o.webFiles() {
		if i := slices.IndexFunc(troubles, func(t report.Attention) bool { return t.Subject == before.Subject }); i >= 0 {
			troubles[i].Since = before.Since
		}
	}
	o.web.Store(&troubles)
}

func (o *ownTroubles) webFiles() []report.Attention {
	if troubles := o.web.Load(); troubles != nil {
		return *troubles
	}
	return nil
}

func storeKeepingSince(slot *atomic.Pointer[report.Attention], trouble report.Attention) {
	if before := slot.Load(); before != nil {
		trouble.Since = before.Since
	}
	slot.Store(&trouble)
}

func (o *ownTroubles) addTo(status *report.Status) {
	for _, trouble := range o.webFiles() {
		status.AddAttention(trouble)
	}
	if trouble := o.reload.Load(); trouble != nil {
		status.AddAttention(*trouble)
	}
	if trouble := o.state.Load(); trouble != nil {
		status.Healthy = false
		status.AddAttention(*trouble)
	}
}
