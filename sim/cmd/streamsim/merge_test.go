package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// checkShards returns the paths of the results.
func checkShards(t *testing.T, count int, args ...string) []string {
	t.Helper()
	dir := t.TempDir()
	paths := make([]string, count)
	for i := range paths {
		paths[i] = filepath.Join(dir, fmt.Sprint(i, ".json"))
		c := invoke(slices.Concat([]string{"check", "--shard", fmt.Sprintf("%d/%d", i, count), "-o", paths[i]}, args)...)
		require.Empty(t, c.stderr)
		if count > 1 {
			require.NotContains(t, c.stdout, "verified")
		}
	}
	return paths
}

func mergeJSON(paths ...string) call { return invoke(append([]string{"merge", "--json"}, paths...)...) }

func TestShardsAddUpToTheWholeSearch(t *testing.T) {
	for _, args := range [][]string{
		{readersFile},
		{needleFile, "--all"},
		{corpusDir + "/search/store-buffering.litmus"},
		{corpusDir + "/rules/stream-is-fifo.litmus"},
		{tempLitmus(t, queryProgram), "--all"},
	} {
		whole := invoke(append([]string{"check", "--json"}, args...)...)
		for _, count := range []int{1, 2, 5} {
			merged := mergeJSON(checkShards(t, count, args...)...)
			assert.Equal(t, whole.status, merged.status, args)
			assert.Equal(t, whole.result(t), merged.result(t), "%v in %d shards", args, count)
		}
	}
}

func TestShardsAgreeOnTheFirstFinding(t *testing.T) {
	for _, file := range []string{needleFile, tempLitmus(t, queryProgram)} {
		merged := mergeJSON(checkShards(t, 3, file)...)
		assert.Equal(t, 1, merged.status)
		assert.Equal(t, invoke("check", "--json", file).result(t).Findings, merged.result(t).Findings)
	}
}

func TestAShardCutShortIsNeverVerified(t *testing.T) {
	paths := checkShards(t, 2, readersFile)
	assert.Equal(t, 3, invoke("check", readersFile, "--shard", "1/2", "--max-executions", "10", "-o", paths[1]).status)
	merged := mergeJSON(paths...)
	assert.Equal(t, 3, merged.status)
	assert.Equal(t, "incomplete", merged.result(t).Verdict)
}

func TestMergeRefusesMissingRepeatedAndForeignShards(t *testing.T) {
	const program = "buffer x pinned; write x = 1"
	ours := checkShards(t, 2, tempLitmus(t, program))
	mergeJSON(ours[0]).refused(t, "missing shards, of 2: 1")
	mergeJSON(ours[0], ours[1], ours[0]).refused(t, "shard 0/2 is repeated")
	for _, args := range [][]string{
		{tempLitmus(t, "buffer x pinned; write x = 2")},
		{tempLitmus(t, "; "+program)},
		{tempLitmus(t, program), "--all"},
		{tempLitmus(t, program), "--unreduced"},
		{tempLitmus(t, program), "--rules", "strict"},
	} {
		mergeJSON(ours[0], checkShards(t, 2, args...)[1]).refused(t, "foreign shard")
	}
	elsewhere := checkShards(t, 2, tempLitmus(t, program+"  # another path, another comment"), "--workers", "1")
	assert.Zero(t, mergeJSON(ours[0], elsewhere[1]).status)
}

func TestTheShardCanComeFromTheEnvironment(t *testing.T) {
	file := tempLitmus(t, "sync")
	t.Setenv("JOB_COMPLETION_INDEX", "2")
	t.Setenv("STREAMSIM_SHARD", "k8s/4")
	part := invoke("check", file, "--json").result(t).Shard
	assert.Equal(t, [2]int{2, 4}, [2]int{part.Index, part.Count})

	part = invoke("check", file, "--json", "--shard", "0/3").result(t).Shard
	assert.Equal(t, [2]int{0, 3}, [2]int{part.Index, part.Count})

	t.Setenv("STREAMSIM_SHARD", "half")
	invoke("check", file).refused(t, "STREAMSIM_SHARD: ")
}
