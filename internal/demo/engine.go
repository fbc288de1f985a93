package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync"
)

// openEngine returns an engine for the world's config. The caller must close the store.
func (w *World) openEngine(log *slog.Logger) (engine *sync.Engine, store *state.Store, err error) {
	cfg, err := config.Load(w.ConfigPath, Adapters())
	if err != nil {
		return nil, nil, err
	}
	if store, err = state.Open(cfg.State); err != nil {
		return nil, nil, err
	}
	if err = sync.Upgrade(store); err == nil {
		engine, err = sync.New(cfg, store, sync.Options{Log: log})
	}
	if err != nil {
		return nil, nil, errors.Join(err, store.Close())
	}
	return engine, store, nil
}

// cycle makes one, in which nothing may fail.
func cycle(ctx context.Context, engine *sync.Engine) error {
	summary, err := engine.Once(ctx, false)
	if err = cmp.Or(err, ctx.Err()); err == nil && summary.Failed > 0 {
		return fmt.Errorf("a cycle of the demo failed: %s: %s", summary.Failures[0].Subject, summary.Failures[0].Detail)
	}
	return err
}
