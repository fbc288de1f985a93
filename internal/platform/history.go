package platform

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/model"
)

// History returns the changes of a finding's status, oldest first. An item that
// came without an id gets one that is derived from its content.
func (c *Client) History(ctx context.Context, id string) ([]model.HistoryItem, error) {
	records, err := c.HistoryRecords(ctx, id)
	if err != nil {
		return nil, err
	}
	items := make([]model.HistoryItem, 0, len(records))
	occurrences := map[string]int{}
	for _, record := range records {
		o := record.members
		item := model.HistoryItem{
			ID: o.id(""), Status: o.status(), ActorType: o.text("actor_type"), Actor: o.text("actor_username"),
			Reason: anyAsText(o["reason"]), SessionID: o.ref("session_id"), At: o.time("created_at"),
		}
		if item.Status == "" {
			continue
		}
		if item.ID == "" {
			content := fmt.Sprintf("%q", []string{id, string(item.Status), item.Reason, item.At.Format(time.RFC3339Nano)})
			occurrences[content]++
			item.ID = fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, content, occurrences[content])))
		}
		items = append(items, item)
	}
	return items, nil
}

// HistoryRecords is like History, but returns the platform's own JSON.
func (c *Client) HistoryRecords(ctx context.Context, id string) ([]Record, error) {
	records, err := c.Records(ctx, ListHistory, id, nil)
	if err != nil || len(records) < 2 {
		return records, err
	}
	newestFirst, err := c.listedNewestFirst(ctx, id, records)
	if err != nil {
		return nil, err
	}
	if newestFirst {
		slices.Reverse(records)
	}
	type dated struct {
		Record
		at time.Time
	}
	items := make([]dated, len(records))
	for i, record := range records {
		items[i] = dated{record, record.members.time("created_at")}
		if items[i].at.IsZero() && i > 0 {
			items[i].at = items[i-1].at // an undated item keeps its place
		}
	}
	slices.SortStableFunc(items, func(a, b dated) int { return a.at.Compare(b.at) })
	for i, item := range items {
		records[i] = item.Record
	}
	return records, nil
}

// listedNewestFirst reports whether the platform listed a history newest first, which decides the order of
// items with the same time. It goes by the times of the first and last item; failing that, by earlier
// histories; and failing that, by the finding's status, which is that of the newest item.
func (c *Client) listedNewestFirst(ctx context.Context, id string, records []Record) (bool, error) {
	first, last := records[0].members, records[len(records)-1].members
	if from, to := first.time("created_at"), last.time("created_at"); !from.IsZero() && !to.IsZero() && !from.Equal(to) {
		c.historyOrder.Store(int32(to.Compare(from)))
		return to.Before(from), nil
	}
	if order := c.historyOrder.Load(); order != 0 || first.status() == last.status() {
		return order < 0, nil
	}
	finding, err := c.Get(ctx, KindFinding, id)
	return finding.members.status() == first.status(), err
}
