package control

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func serve(t *testing.T, state string, handle Handler[int]) (stop func()) {
	t.Helper()
	stop, err := Serve(t.Context(), state, handle)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return stop
}

func ignore(int) error { return nil }

func TestResultsArriveInOrderAndThenTheError(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state.db")
	serve(t, state, func(_ context.Context, n int, emit func(any) error) error {
		return errors.Join(emit(n), emit(n+1), errors.New("no more"))
	})
	var got []int
	err := Call(t.Context(), state, 7, func(n int) error {
		got = append(got, n)
		return nil
	})
	if err == nil || err.Error() != "no more" || !slices.Equal(got, []int{7, 8}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAnAnswerInterruptedByAStopIsAnError(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state.db")
	stop := serve(t, state, func(ctx context.Context, n int, emit func(any) error) error {
		err := emit(n)
		<-ctx.Done()
		return err
	})
	if err := Call(t.Context(), state, 1, func(int) error { stop(); return nil }); !errors.Is(err, ErrCutOff) {
		t.Errorf("got %v", err)
	}
	if err := Call(t.Context(), state, 1, ignore); !errors.Is(err, ErrNobody) {
		t.Errorf("after the stop: %v", err)
	}
}

func TestACallerWhoHangsUpEndsTheWork(t *testing.T) {
	state, ended := filepath.Join(t.TempDir(), "state.db"), make(chan struct{})
	ctx, hangUp := context.WithCancel(t.Context())
	serve(t, state, func(ctx context.Context, _ int, _ func(any) error) error {
		hangUp()
		<-ctx.Done()
		close(ended)
		return nil
	})
	if err := Call(ctx, state, 1, ignore); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-ended
}

func TestLongNamesInOneFolderGetSocketsOfTheirOwn(t *testing.T) {
	stem := filepath.Join(t.TempDir(), strings.Repeat("n", 200))
	serve(t, stem+"a", func(context.Context, int, func(any) error) error { return nil })
	if err := Call(t.Context(), stem+"a", 1, ignore); err != nil {
		t.Error(err)
	}
	if err := Call(t.Context(), stem+"b", 1, ignore); !errors.Is(err, ErrNobody) {
		t.Errorf("got %v", err)
	}
}

func TestALinkShortensAFolderAndItsRemovalLeavesTheFolder(t *testing.T) {
	folder := t.TempDir()
	short, release, err := byLink(folder)
	if err != nil {
		t.Fatal(err)
	}
	name := strings.Repeat("n", maxName) + ".sock"
	if address := filepath.Join(short, name); len(address) > maxAddress || os.WriteFile(address, nil, 0o600) != nil {
		t.Errorf("%s does not serve", address)
	}
	release()
	if _, err := os.Stat(filepath.Join(folder, name)); err != nil {
		t.Error(err)
	}
	if _, err := os.Lstat(short); err == nil {
		t.Error("the link is left behind")
	}
}
