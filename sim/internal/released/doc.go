// Package released holds the tests that keep the replay tokens of earlier releases
// working. The data in testdata/v1.jsonl was made by the release that wrote version 1
// tokens, and is never made again: a difference is a fault in today's code.
package released
