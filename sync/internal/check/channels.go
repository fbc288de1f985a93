package check

import (
	"errors"
	"slices"

	"github.com/findingsync/findingsync/internal/notify"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/plan"
)

// channels tests as much of each channel as can be without sending it a message.
func (k *checker) channels() {
	for _, ch := range k.Config.Notify {
		tested, err := k.Channels[ch.Name].Check(k.ctx)
		if failure, failed := errors.AsType[*notify.Error](err); failed {
			k.add(report.Fail, plan.ChannelSubject(ch.Name), failure.Detail, failure.Remedy)
		} else {
			k.add(report.Pass, plan.ChannelSubject(ch.Name), tested+"; `findingsync notify test` sends a sample", "")
		}
		anyTitle := ch.Match
		anyTitle.Title = nil
		if len(k.subjects) > 0 && !slices.ContainsFunc(k.subjects, anyTitle.Takes) {
			k.add(report.Warn, plan.ChannelSubject(ch.Name), "it matches no session on the platform, so it would hear of no bug", "compare its match with `findingsync platform sessions list`")
		}
	}
}
