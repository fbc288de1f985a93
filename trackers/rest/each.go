package rest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

// PollEach returns a result per feed, for a tracker that polls them one by one.
// After a failure that any further request would meet too, the remaining feeds get that error.
func PollEach(ctx context.Context, feeds []trackers.Feed, poll func(context.Context, trackers.Feed) (trackers.FeedResult, error)) []trackers.FeedResult {
	return each(ctx, feeds, poll, func(result *trackers.FeedResult, err error) { result.Err = err })
}

// ResultEach does the same for tickets that are read or created one by one.
func ResultEach[T any](ctx context.Context, items []T, do func(context.Context, T) (trackers.Result, error)) []trackers.Result {
	return each(ctx, items, do, func(result *trackers.Result, err error) { result.Err = err })
}

func each[T, R any](ctx context.Context, items []T, do func(context.Context, T) (R, error), setErr func(*R, error)) []R {
	results := make([]R, len(items))
	var err error
	for i, item := range items {
		if !StopsAll(err) && (err == nil || ctx.Err() == nil) {
			results[i], err = do(ctx, item)
		}
		setErr(&results[i], err)
	}
	return results
}

// Literals returns the distinct values that a deep check can look up: those that are neither empty nor templates.
func Literals(values []string) []string {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	return slices.DeleteFunc(values, func(v string) bool { return v == "" || IsTemplate(v) })
}

// IsTemplate reports whether a route's value, or any part of it, is still to be filled in from a finding.
func IsTemplate(value any) bool { return strings.Contains(fmt.Sprint(value), "{{") }
