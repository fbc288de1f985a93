package setup

import (
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/notify"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
)

func openChannels(cfg *config.Config, options Options) map[string]notify.Channel {
	channels := map[string]notify.Channel{}
	for _, ch := range cfg.Notify {
		settings := ch.Settings
		settings.Transport = options.Transport
		channels[ch.Name] = notify.Open(settings)
	}
	return channels
}

// ChannelTroubles returns the channels whose messages cannot be delivered.
func (s *Setup) ChannelTroubles(tx *ledger.Tx) (troubles []report.Attention) {
	for _, ch := range s.Config.Notify {
		if stored, _ := ledger.Channels.Get(tx, ch.Name); stored.Failure() != nil {
			troubles = append(troubles, Attention(plan.ChannelSubject(ch.Name), stored.Failure().Trouble))
		}
	}
	return troubles
}
