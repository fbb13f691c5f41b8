// An OpenCL layer that puts a marker before and after each of an application's launches, and lists
// their kernels' names. The markers tell those launches from a driver's own in the simulator's report.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static const cl_icd_dispatch *below;
static cl_icd_dispatch own;
static pthread_mutex_t one_launch = PTHREAD_MUTEX_INITIALIZER;

// The kernel keeps its context alive, so no later context has the same handle.
static cl_kernel marker_for(cl_command_queue queue) {
  static cl_context known;
  static cl_kernel marker;
  cl_context context;
  below->clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
  if (context != known) {
    const char *source = "kernel void marker() {}";
    cl_program program = below->clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    below->clBuildProgram(program, 0, NULL, "", NULL, NULL);
    marker = below->clCreateKernel(program, "marker", NULL);
    known = context;
  }
  return marker;
}

static void mark(cl_command_queue queue) {
  size_t items = MARKER_ITEMS;
  below->clFinish(queue);
  below->clEnqueueNDRangeKernel(queue, marker_for(queue), 1, NULL, &items, &items, 0, NULL, NULL);
  below->clFinish(queue);
}

static void list(cl_kernel kernel) {
  char name[1024] = "";
  below->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
  FILE *names = fopen(getenv("LAUNCHED_KERNELS"), "a");
  fprintf(names, "%s\n", name);
  fclose(names);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local,
                     cl_uint awaited, const cl_event *wait_list, cl_event *event) {
  pthread_mutex_lock(&one_launch);
  list(kernel);
  mark(queue);
  cl_int status = below->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                awaited, wait_list, event);
  mark(queue);
  pthread_mutex_unlock(&one_launch);
  return status;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_out) {
  if (name != CL_LAYER_API_VERSION || (value && size < sizeof(cl_layer_api_version)))
    return CL_INVALID_VALUE;
  if (value)
    *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
  if (size_out)
    *size_out = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *next, cl_uint *entries_out,
                   const cl_icd_dispatch **dispatch) {
  below = next;
  own.clEnqueueNDRangeKernel = launch;
  *entries_out = sizeof own / sizeof(void *);
  *dispatch = &own;
  return CL_SUCCESS;
}
