package transport

import (
	"errors"
	"io"
	"net/http"
	"testing"
)

func TestABodyIsNotReusedBeforeItIsClosed(t *testing.T) {
	client := simulate(t, Options{}, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.Path) })
	get := func(path string) *http.Response {
		resp, err := client.Get(simulated + path)
		if err != nil {
			t.Fatal(err)
		}
		return resp
	}
	closed := get("/closed")
	_, _ = closed.Body.Close(), closed.Body.Close()
	first := get("/first")
	defer first.Body.Close()
	borrowed, err := BorrowBody(first)
	second := get("/second")
	defer second.Body.Close()
	if err != nil || string(borrowed) != "/first" {
		t.Errorf("borrowed %q, %v", borrowed, err)
	}
	if got, err := io.ReadAll(closed.Body); len(got) > 0 || !errors.Is(err, http.ErrBodyReadAfterClose) {
		t.Errorf("a closed body gave %q, %v", got, err)
	}
}
