package native_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/internal/debugger"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/rerun"
	"github.com/streamsim/streamsim/sim/native"
)

// racesUnlessReady races three times if its query fails. With one argument it has a sync too many instead, and with two it always races.
const racesUnlessReady = `__global__ void set(float *x) { *x = 1.5; }
int main(int argc, char **argv) {
  float *x;
  cudaStream_t a, b;
  cudaMalloc(&x, 4 * sizeof *x);
  cudaStreamCreate(&a);
  cudaStreamCreate(&b);
  set<<<1, 1, 0, a>>>(x);
  if (argc == 2) cudaStreamSynchronize(a);
  if (argc == 2 || (argc == 1 && cudaStreamQuery(a) == cudaSuccess)) b = a;
  for (int i = 0; i < 3; i++) cudaMemcpyAsync(x + 1 + i, x, sizeof *x, cudaMemcpyDeviceToDevice, b);
  cudaDeviceSynchronize();
}`

func TestAProgramIsRunAgainForTheDebugger(t *testing.T) {
	t.Parallel()
	path := build(t, source(t, "ready.cu", racesUnlessReady))
	open := func(command ...string) *rerun.Program {
		program, cleanUp, err := native.Search{Command: command}.Rerun(t.Context())
		require.NoError(t, err)
		t.Cleanup(cleanUp)
		return program
	}

	program := open(path)
	failing, _, err := program.Pick("", "")
	require.NoError(t, err)
	require.NotEmpty(t, failing.Findings)
	var out strings.Builder
	const script = "break 8\ncontinue\nenabled\ntake 2\nmemory as float32\ngoto end\nmemory as float32\n"
	require.NoError(t, debugger.New(failing, program, &report.Printer{Out: &out}).Script(strings.NewReader(script)), out.String())
	assert.Regexp(t, `(?s)launch "set" +ready.cu:8 .*device +\[1.5 .*device +\[1.5 1.5 1.5 1.5\]`, out.String())

	passing, err := program.NearestPassing(failing)
	require.NoError(t, err)
	assert.Empty(t, passing.Findings)

	answer, err := open(path, "fixed").Ask(rerun.Question{Topic: rerun.Needless})
	require.NoError(t, err)
	require.Len(t, answer.Savings.Needless, 1)
	assert.Equal(t, 9, answer.Savings.Needless[0].Site.Line)

	_, err = open("true").Ask(rerun.Question{Topic: rerun.Needless})
	assert.ErrorContains(t, err, "nothing was checked")

	printed, _ := execute(t, []string{"STREAMSIM_OPTIONS=schedule=eager"}, path, "always", "races")
	assert.Regexp(t, `streamsim: the race at \S*ready.cu:8 and \S*ready.cu:11 was met 3 times\n`, printed)
}
