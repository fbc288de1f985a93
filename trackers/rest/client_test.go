package rest

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestARetryAfterDateIsOnTheTrackersClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		header := http.Header{"Date": {"Mon, 01 Jan 1990 00:00:00 GMT"}, "Retry-After": {"Mon, 01 Jan 1990 00:02:00 GMT"}}
		if got := (Client{}).Rejection(Request{}, Reply{Status: http.StatusTooManyRequests, Header: header}); time.Until(got.Until) != 2*time.Minute {
			t.Errorf("it waits for %v", time.Until(got.Until))
		}
	})
}
