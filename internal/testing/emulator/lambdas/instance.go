package lambdas

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"trawl/internal/testing/emulator"
)

// instance is one execution environment: it takes one invocation at a time.
type instance struct {
	cmd     *exec.Cmd
	exited  chan struct{}
	address string
}

func startInstance(ctx context.Context, rie string, f Function, env []string, logs io.Writer) (*instance, error) {
	address, err := emulator.FindAddress()
	runtimeAPI, apiErr := emulator.FindAddress()
	if err := errors.Join(err, apiErr); err != nil {
		return nil, err
	}
	cmd := exec.Command(rie, "--log-level", "error", "--runtime-interface-emulator-address", address,
		"--runtime-api-address", runtimeAPI, filepath.Join(f.Dir, "bootstrap"))
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = f.Dir, logs, logs, time.Second
	cmd.Env = append([]string{
		"LAMBDA_TASK_ROOT=" + f.Dir,
		"AWS_LAMBDA_FUNCTION_NAME=" + f.Name,
		"AWS_LAMBDA_FUNCTION_MEMORY_SIZE=" + strconv.Itoa(f.MemoryMB),
		"AWS_LAMBDA_FUNCTION_TIMEOUT=" + strconv.Itoa(int(f.Timeout.Seconds())),
	}, env...)
	for name, value := range f.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	endWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start the runtime emulator: %w", err)
	}
	in := &instance{cmd: cmd, exited: make(chan struct{}), address: address}
	go func() {
		_ = cmd.Wait() // Its status is dropped, because the logs say why it ended.
		close(in.exited)
	}()
	if err := in.await(ctx); err != nil {
		in.stop()
		return nil, err
	}
	return in, nil
}

var errExited = errors.New("the runtime emulator exited before it listened")

func (in *instance) await(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-in.exited:
			return errExited
		case <-time.After(20 * time.Millisecond):
		}
		if conn, err := net.Dial("tcp", in.address); err == nil {
			return conn.Close()
		}
	}
}

func (in *instance) invoke(ctx context.Context, event []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost,
		"http://"+in.address+"/2015-03-31/functions/function/invocations", bytes.NewReader(event))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	// The emulator answers 200 to errors and timeouts too.
	var failure struct{ ErrorType, ErrorMessage string }
	if response.StatusCode != http.StatusOK || json.Unmarshal(reply, &failure) != nil || failure.ErrorType+failure.ErrorMessage != "" {
		return nil, fmt.Errorf("invocation failed (%s): %s", response.Status, reply)
	}
	return reply, nil
}

// stop interrupts the emulator, so that it ends the function's process too.
func (in *instance) stop() {
	_ = in.cmd.Process.Signal(os.Interrupt) // It may have exited already.
	select {
	case <-in.exited:
	case <-time.After(10 * time.Second):
		_ = in.cmd.Process.Kill()
		<-in.exited
	}
}
