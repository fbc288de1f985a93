package cmd

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/findingsync/findingsync/internal/api"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/control"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/web"
	"github.com/findingsync/findingsync/sync"
	"github.com/findingsync/findingsync/trackers"
	"github.com/spf13/cobra"
)

func newRunCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "run",
		Short: "Keep findings and tickets in step, on the config's schedule",
		Long: `Makes a cycle at once and then on the schedule, never two at a time. It serves
/healthz, /readyz, /metrics, the pages, the API and the trackers' webhooks on
the config's listen address.

SIGHUP reloads the config, and a changed one ends the running cycle at once.
SIGTERM lets the writes in flight finish, and exits 0.
If the state file is deleted or replaced, it stops and exits 1.`,
		Example: "  findingsync run -c /etc/findingsync/config.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.run(cmd.Context()) },
	}
}

// daemon is the state of the `run` command.
type daemon struct {
	*app
	stateOwner
	cfg      atomic.Pointer[config.Config]
	metrics  *web.Metrics
	troubles ownTroubles
}

func (a *app) run(ctx context.Context) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	cfg, err := a.config()
	if err != nil {
		return err
	}
	d := &daemon{app: a, metrics: web.NewMetrics(currentVersion())}
	d.cfg.Store(cfg)
	if d.store, err = createState(cfg.State); err != nil {
		return err
	}
	defer d.store.Close()
	ctx, stopWatch := whileInPlace(ctx, d.store)
	d.engine, err = newEngine(cfg, d.store, sync.Options{Log: a.log, OnRequest: d.metrics.Request, OnAction: d.metrics.Action, OnCycle: d.afterCycle, OnWakeUp: d.afterWakeUp})
	if err != nil {
		return err
	}
	stopControl, err := control.Serve(ctx, cfg.State, d.answer)
	if err != nil {
		return err
	}
	defer stopControl()
	stopWeb, err := d.serve(ctx, cfg)
	if err != nil {
		return err
	}
	defer stopWeb()

	a.log.Info("started", "version", currentVersion(), "config", cfg.Path, "state", cfg.State)
	done := make(chan struct{})
	go func() {
		defer close(done)
		d.engine.Run(ctx)
	}()
	d.supervise(ctx, hangups)
	<-done
	a.log.Info("stopped")
	return stopWatch()
}

func (d *daemon) afterCycle(s report.Summary) {
	d.metrics.Cycle(s)
	d.troubles.noteCycle(s)
	d.troubles.noteWebFiles(d.cfg.Load()) // This dates a trouble even if nobody asks for the status.
	writes, level := 0, slog.LevelDebug
	for _, t := range s.Totals {
		writes += report.Sum(t.Actions)
	}
	if writes+s.Failed+s.Findings > 0 {
		level = slog.LevelInfo
	}
	d.log.Log(context.Background(), level, "cycle", "seconds", s.Seconds, "findings_changed", s.Findings, "writes", writes, "deferred", s.Deferred, "failed", s.Failed, "needs_attention", s.Attention)
}

func (d *daemon) afterWakeUp(s report.Summary) {
	d.metrics.WakeUp(s)
	d.log.Debug("wake-up", "seconds", s.Seconds, "failed", s.Failed)
}

func (d *daemon) status() (report.Status, error) {
	status, err := d.engine.Status()
	if err == nil {
		d.troubles.noteWebFiles(d.cfg.Load())
		d.troubles.addTo(&status)
	}
	return status, err
}

func (d *daemon) answer(ctx context.Context, r request, emit func(any) error) error {
	if r.Op != opStatus {
		return d.stateOwner.answer(ctx, r, emit)
	}
	status, err := d.status()
	if err != nil {
		return err
	}
	return emit(status)
}

func (d *daemon) serve(ctx context.Context, cfg *config.Config) (stop func(), err error) {
	address := cfg.Listen
	if address == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; set another address with `listen` in the config, or `listen: off`", err)
	}
	engine := d.engine
	handler := web.Handler(web.Options{
		Listen: address, Status: d.status, Bugs: engine, Alive: engine.Alive, Metrics: d.metrics, Version: currentVersion(),
		Password: func() trackers.Secret { return d.cfg.Load().WebPassword },
		API:      api.Handler(api.Options{Engine: engine, Log: d.log, Tokens: func() []config.Token { return d.cfg.Load().WebTokens }}),
		Webhook:  engine.Webhook, Log: d.log,
		Ready: func() error {
			if ctx.Err() != nil {
				return errors.New("stopping")
			}
			return engine.Alive()
		},
	})
	var secure *tls.Config
	if cfg.WebCertificate != nil {
		secure = web.TLS(func() (*tls.Certificate, error) { return d.cfg.Load().WebCertificate.Current() }, d.log)
	}
	d.log.Info("listening", "address", listener.Addr().String(), "https", secure != nil)
	return web.Serve(listener, secure, handler, d.log), nil
}

// supervise reloads the config on SIGHUP and reports to systemd, if there is one, until ctx ends.
func (d *daemon) supervise(ctx context.Context, hangups <-chan os.Signal) {
	var watchdog <-chan time.Time
	if interval, _ := systemd.SdWatchdogEnabled(false); interval > 0 {
		watchdog = time.Tick(interval / 3)
	}
	d.notify(systemd.SdNotifyReady)
	for {
		select {
		case <-watchdog:
			if d.engine.Alive() == nil {
				d.notify(systemd.SdNotifyWatchdog)
			}
		case <-hangups:
			d.notify(systemd.SdNotifyReloading + "\n" + systemd.SdNotifyMonotonicUsec())
			err := d.reload()
			d.troubles.noteReload(err)
			if err != nil {
				d.log.Error("the config was not reloaded, and the running one stays", "error", err.Error())
			} else {
				d.log.Info("config reloaded")
			}
			d.notify(systemd.SdNotifyReady)
		case <-ctx.Done():
			d.log.Info("stopping, once the writes in flight have finished")
			d.notify(systemd.SdNotifyStopping)
			return
		}
	}
}

func (d *daemon) notify(message string) {
	if _, err := systemd.SdNotify(false, message); err != nil {
		d.log.Warn("systemd could not be told", "error", err.Error())
	}
}

func (d *daemon) reload() error {
	running := d.cfg.Load()
	cfg, err := config.Load(running.Path, d.adapters)
	if err != nil {
		return err
	}
	if cfg.State != running.State || cfg.Listen != running.Listen {
		return errors.New("state and listen change only with a restart")
	}
	if (cfg.WebCertificate == nil) != (running.WebCertificate == nil) {
		return errors.New("HTTPS is turned on or off only with a restart")
	}
	if err := d.engine.Reload(cfg); err != nil {
		return err
	}
	d.cfg.Store(cfg)
	return nil
}
