package jira

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/trackers/jira/internal/plain"
)

// stockNames are names that Jira ships with, each followed by translations.
// Jira answers in the account's language, and often leaves out the English name.
var stockNames = [][]string{
	{"Bug", "Fehler", "Bogue", "Error", "バグ", "缺陷"},
	{"Task", "Aufgabe", "Tâche", "Tarea", "Tarefa", "タスク", "任务"},
	{"To Do", "Zu erledigen", "Aufgaben", "À faire", "Por hacer", "Tareas por hacer"},
	{"Open", "Offen", "Ouvert", "Abierta"},
	{"Reopened", "Erneut geöffnet", "Rouvert", "Reabierta"},
	{"In Progress", "In Arbeit", "En cours", "En curso", "Em andamento", "進行中"},
	{"Done", "Fertig", "Erledigt", "Terminé", "Terminé(e)", "Listo", "Finalizada", "Concluído", "完了", "完成"},
	{"Fixed", "Behoben", "Corrigé", "Solucionada"},
	{"Resolved", "Gelöst", "Résolu", "Resuelta"},
	{"Closed", "Geschlossen", "Fermé", "Cerrada"},
	{"Won't Do", "Wird nicht erledigt", "Wird nicht gemacht", "Wird nicht umgesetzt", "Ne sera pas fait", "No se hará", "対応しない"},
	{"Won't Fix", "Wird nicht behoben", "Ne sera pas corrigé", "No se solucionará"},
	{"Duplicate", "Duplikat", "Doublon", "Duplicado", "Duplicada", "重複"},
	{"Cannot Reproduce", "Nicht reproduzierbar", "Impossible à reproduire", "No se puede reproducir"},
	{"Incomplete", "Unvollständig", "Incomplet", "Incompleta"},
	{"Declined", "Abgelehnt", "Refusé", "Rechazada"},
	{"Cancelled", "Canceled", "Abgebrochen", "Annulé", "Cancelado"},
	{"Highest", "Höchste", "Sehr hoch"}, {"High", "Hoch"}, {"Medium", "Mittel"}, {"Low", "Niedrig"}, {"Lowest", "Niedrigste", "Sehr niedrig"},
}

var english = func() map[string]string {
	index := map[string]string{}
	for _, group := range stockNames {
		for _, name := range group {
			index[normalizeName(name)] = normalizeName(group[0])
		}
	}
	return index
}()

// normalizeName removes the differences in how people type a name: case, spacing and the kind of apostrophe.
func normalizeName(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(name, "’", "'")), " "))
}

func (n named) label() string { return cmp.Or(n.Name, n.Value, n.ID) }

func (n named) closed() bool { return n.StatusCategory.Key == "done" }

// hasName reports whether name is the entry's id, or its name as Jira gives it.
func (n named) hasName(name string) bool {
	name = normalizeName(name)
	return name != "" && (name == n.ID || name == normalizeName(n.label()) || name == normalizeName(n.UntranslatedName))
}

// translates reports whether name is the same stock name, in any language.
func (n named) translates(name string) bool {
	stock := english[normalizeName(name)]
	return stock != "" && (stock == english[normalizeName(n.label())] || stock == english[normalizeName(n.UntranslatedName)])
}

func (n named) among(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return n.hasName(name) || n.translates(name) })
}

// pick returns the entry for the first of the names that has one.
func pick(list []named, names ...string) (named, bool) {
	for _, name := range names {
		for _, matches := range []func(named, string) bool{named.hasName, named.translates} {
			if i := slices.IndexFunc(list, func(n named) bool { return matches(n, name) }); i >= 0 {
				return list[i], true
			}
		}
	}
	return named{}, false
}

func quote(name string) string { return strconv.Quote(plain.Line(name, 80)) }

// quoteAll lists the names of entries for a message.
func quoteAll(list []named) string {
	const most = 40
	var names []string
	for _, n := range list {
		if name := quote(n.label()); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// A catalogue is the site's list of statuses or of resolutions. Each constant is both a field's id and an API path.
const (
	statuses    = "status"
	resolutions = "resolution"
)

// catalogueEntry is what is remembered of a status or a resolution. A changelog gives
// only an id and an old name, and neither says whether a status is a closed one.
type catalogueEntry struct {
	Name         string `json:"name,omitempty"`
	Untranslated string `json:"untranslated,omitempty"`
	Category     string `json:"category,omitempty"`
}

func (s *session) rememberEntry(catalogue string, n named) {
	key, now := catalogue+"/"+n.ID, catalogueEntry{n.Name, n.UntranslatedName, n.StatusCategory.Key}
	if old, known := s.catalogueEntries[key]; n.ID == "" || known && old == now {
		return
	}
	s.catalogueEntries[key] = now
	value, _ := json.Marshal(now) // strings always encode
	s.remember(key, string(value))
}

// lookUp returns an entry of a catalogue. One that was deleted has only its id, or what is remembered of it. Logged
// is the result of changelogNames. A name there that does not fit may mean that an import has given the id to another entry.
func (s *session) lookUp(catalogue, id string, logged map[[2]string][]string) (named, error) {
	key := catalogue + "/" + id
	found, known := s.catalogueEntries[key]
	known = known || id == "" || json.Unmarshal([]byte(s.memory.Recall(key)), &found) == nil
	entry := named{ID: id, Name: found.Name, UntranslatedName: found.Untranslated}
	entry.StatusCategory.Key = found.Category
	names := logged[[2]string{catalogue, id}]
	doubt := key + "/" + strings.Join(names, "/")
	if known && (len(names) == 0 || entry.among(names) || s.checkedNames[doubt]) {
		return entry, nil
	}
	list, err := s.catalogue(catalogue)
	if err != nil {
		return named{}, err
	}
	s.checkedNames[doubt] = true
	if i := slices.IndexFunc(list, func(n named) bool { return n.ID == id }); i >= 0 {
		s.rememberEntry(catalogue, list[i])
		return list[i], nil
	}
	return entry, nil
}

// catalogue lists the site's statuses or resolutions. It asks Jira at most once in a session.
func (s *session) catalogue(name string) (list []named, err error) {
	if list, ok := s.catalogues[name]; ok {
		return list, nil
	}
	op := "read Jira's " + name + " list"
	if name == resolutions && s.cloud {
		list, err = allPages[named](s, op, "resolution/search")
	} else {
		err = s.get(op, name, &list)
	}
	if err == nil {
		s.catalogues[name] = list
	}
	return list, err
}
