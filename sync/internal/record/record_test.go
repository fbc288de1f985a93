package record

import (
	"slices"
	"testing"
	"time"
)

var start = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func TestIntentIsGivenUpAfterTwoMissesTheSecondAfterTheLag(t *testing.T) {
	const lag = 10 * time.Minute
	for _, c := range []struct {
		looks []time.Duration
		stays bool
	}{
		{[]time.Duration{time.Hour}, true},
		{[]time.Duration{-time.Second, time.Hour}, true}, // a look that began before the send is no miss
		{[]time.Duration{0, time.Minute, lag - time.Second}, true},
		{[]time.Duration{0, lag}, false},
		{[]time.Duration{time.Hour, time.Hour}, false},
	} {
		intent := &Intent{Sent: start}
		for _, look := range c.looks {
			intent = intent.Missed(start.Add(look), lag)
		}
		if (intent != nil) != c.stays {
			t.Errorf("after looks at %v the intent is %+v", c.looks, intent)
		}
	}
}

func TestBackOffDoublesUpToAnHourAndKeepsItsStart(t *testing.T) {
	var retry *Retry
	var minutes []int
	for i := range 100 {
		now := start.Add(time.Duration(i) * time.Hour)
		retry = retry.Again(Trouble{}, now)
		minutes = append(minutes, int(retry.At.Sub(now).Minutes()))
	}
	if got := slices.Compact(minutes); !slices.Equal(got, []int{0, 1, 2, 4, 8, 16, 32, 60}) || !retry.Since.Equal(start) {
		t.Errorf("pauses of %v minutes, since %v", got, retry.Since)
	}
}
