package ledger

import (
	"encoding/json"
	"reflect"
	"sync"

	"github.com/findingsync/findingsync/state"
)

// decodeCache keeps a store's recently decoded records. A cycle reads the same few
// again and again, and copying one is several times quicker than decoding it.
// Records are looked up by their stored bytes, so the cache is never out of date.
type decodeCache struct {
	mu      sync.Mutex
	records map[cacheKey]reflect.Value
	bytes   int // the stored size of records
}

// maxCachedBytes is the size at which the cache is emptied.
const maxCachedBytes = 512 << 10

type cacheKey struct {
	as   reflect.Type
	data string
}

func cacheOf(store *state.Store) *decodeCache {
	return store.Cache(func() any { return &decodeCache{records: map[cacheKey]reflect.Value{}} }).(*decodeCache)
}

// decode is like json.Unmarshal for a stored record. The caller may change the result.
func (c *decodeCache) decode(data []byte, into any) error {
	target := reflect.ValueOf(into).Elem()
	key := cacheKey{target.Type(), string(data)}
	c.mu.Lock()
	record, known := c.records[key]
	c.mu.Unlock()
	if !known {
		record = reflect.New(key.as).Elem()
		if err := json.Unmarshal(expandNames(data), record.Addr().Interface()); err != nil {
			return err
		}
		c.mu.Lock()
		c.bytes += len(data)
		if c.bytes > maxCachedBytes {
			c.records, c.bytes = map[cacheKey]reflect.Value{}, len(data)
		}
		c.records[key] = record
		c.mu.Unlock()
	}
	target.Set(record)
	unshare(target)
	return nil
}

// unshare replaces the pointers, slices and maps under v with deep copies.
func unshare(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			unshare(v.Field(i))
		}
	case !v.CanSet():
	case kind == reflect.Pointer && !v.IsNil():
		v.Set(copyOf(v.Elem()).Addr())
	case kind == reflect.Interface && !v.IsNil():
		v.Set(copyOf(v.Elem()))
	case kind == reflect.Slice && !v.IsNil():
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case kind == reflect.Array:
		for i := range v.Len() {
			unshare(v.Index(i))
		}
	case kind == reflect.Map && !v.IsNil():
		entries := reflect.MakeMapWithSize(v.Type(), v.Len())
		for entry := v.MapRange(); entry.Next(); {
			entries.SetMapIndex(entry.Key(), copyOf(entry.Value()))
		}
		v.Set(entries)
	}
}

func copyOf(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	unshare(own)
	return own
}
