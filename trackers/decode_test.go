package trackers_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

func TestDecodeLosesOnlyWhatIsOdd(t *testing.T) {
	type row struct {
		ID   int
		At   trackers.Time
		Tags []string
	}
	var got []row
	err := trackers.Decode([]byte(`[7, {"id": "x", "at": "soon", "tags": [1, "a"]}, {"at": 5, "tags": {}, "id": 2}, {"at": "2031-03-09T00:00:00Z"}]`), &got)
	want := []row{{}, {Tags: []string{"", "a"}}, {ID: 2}, {At: trackers.Time{Time: time.Date(2031, time.March, 9, 0, 0, 0, 0, time.UTC)}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, text := range []string{"", "<html>", `[{"id": 1}`, `{"id": 1}`, `"ok"`} {
		if trackers.Decode([]byte(text), &got) == nil {
			t.Errorf("%q is read as a list", text)
		}
	}
}
