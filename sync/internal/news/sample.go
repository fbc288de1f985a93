package news

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/notify"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// SendSample sends a channel a message about a made-up bug. It fails only if the config has no such channel.
func SendSample(ctx context.Context, s *setup.Setup, name string) (report.ChannelTest, error) {
	ch := channelNamed(s, name)
	if ch == nil {
		var names []string
		for _, other := range s.Config.Notify {
			names = append(names, other.Name)
		}
		return report.ChannelTest{}, fmt.Errorf("the config has no channel named %q; under notify it has %s", name, cmp.Or(strings.Join(names, ", "), "none"))
	}
	now := time.Now().UTC()
	bug := report.Bug{
		ID: "sample", Severity: model.High.String(), Status: string(model.Open), Project: "Sample", Target: "shop.example", Findings: 1, Found: now, LastSeen: now,
		Tickets: []report.Placed{{Ticket: report.Ticket{Key: "SAMPLE-1", URL: "https://tracker.example/SAMPLE-1"}, Tracker: "sample", State: "open"}},
	}
	if ch.Titles {
		bug.Title = "A sample title"
	}
	failure := send(ctx, s.Channels[name], notify.Message{
		ID: plan.EventID(model.NewsTest, now.String()), Type: model.NewsTest, At: now, Items: []notify.Item{{Event: model.NewsNewBug, Bug: bug}},
	})
	result := report.ChannelTest{Channel: name, Type: ch.Type, Sent: failure == nil}
	if failure != nil {
		result.Error, result.Remedy = failure.Detail, failure.Remedy
	}
	return result, nil
}
