package ledger

import (
	"bytes"

	"github.com/findingsync/findingsync/sync/internal/record"
)

// HostKey is the key of a host's entries in the indexes by host.
func HostKey(host string) string { return host + "\x00" }

// HasHost reports whether a session, of any shard, has its address on a host.
func HasHost(tx *Tx, host string) bool { return len(sessionsByHost.List(tx, HostKey(host), 1)) > 0 }

// SessionsOn returns the sessions, of any shard, whose address is on a host.
func SessionsOn(tx *Tx, host string) []uint64 {
	return sessionsByHost.List(tx, HostKey(host), NoLimit)
}

// Hosts returns the hosts of all sessions, in order.
func Hosts(tx *Tx) (hosts []string) {
	tx.tx.Scan(string(sessionsByHost), nil, nil, func(key, _ []byte) bool {
		if host, _, _ := bytes.Cut(key, []byte{0}); len(hosts) == 0 || hosts[len(hosts)-1] != string(host) {
			hosts = append(hosts, string(host))
		}
		return true
	})
	return hosts
}

// DeployWaits returns the tickets whose claims wait for a host's deployment.
func DeployWaits(tx *Tx, host string) []*record.Ticket {
	return Tickets.All(tx, TicketsAwaitingDeploy.List(tx, HostKey(host), NoLimit))
}
