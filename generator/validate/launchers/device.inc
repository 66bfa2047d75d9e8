// The part of NAME_launch.c that learns about the device and builds, as generator/runtime/ does for Kiln.
R"c(
struct built {
  cl_kernel kernel;
  cl_int error; /* Why it cannot be built. */
  char* log;
};

/* Its mutex is held from the choice of a variant to the launch, since clSetKernelArg is not thread-safe.
 */
struct kernel_state {
  system_mutex mutex;
  struct built* built; /* For each variant. */
  enum match* matches; /* For each record, if the shape is another. */
  const char* log;
  int has_chosen;
  unsigned chosen;
  size_t chosen_at[max_rank];
};

struct bundle_launcher {
  cl_context context;
  cl_device_id device;
  cl_platform_id platform;
  enum device_kind kind;
  enum vendor vendor;
  cl_uint compute_capability, address_bits, max_constants;
  unsigned features;
  int major_version, rounds_correctly, reloads_after_barriers;
  size_t max_group, max_sides[16], max_argument_bytes;
  cl_ulong local_memory, constant_memory;
  size_t state_count;
  struct kernel_state states[sizeof kernels / sizeof kernels[0]];
};

const char* bundle_error_text(cl_int error) {
  switch (error) {
    case CL_SUCCESS:
      return "no error";
    case BUNDLE_ERROR_FEATURE:
      return "the device lacks OpenCL 1.2 or a feature that the kernel uses, such as double; choose "
             "another device";
    case BUNDLE_ERROR_LIMIT:
      return "the grid, a group, or local or constant memory is beyond a limit; launch with less";
    case BUNDLE_ERROR_GRID:
      return "the grid has sizes beyond its 1 to 3 dimensions, or groups that the kernel cannot have; "
             "leave its local size zero";
    case BUNDLE_ERROR_SHAPE:
      return "no record applies to the shape, and nor does the default; make the default suit every "
             "shape";
    case BUNDLE_ERROR_BOUNDS:
      return "a span, a view or a work-item reaches outside its memory; count in elements, and mind that "
             "a grid is rounded up to whole groups";
    case BUNDLE_ERROR_LAYOUT:
      return "an extent, a stride or an offset is not what the kernel assumes; see its comment in the "
             "header";
    case BUNDLE_ERROR_ACCESS:
      return "the kernel writes read-only memory, reads write-only memory, or writes an image or a "
             "restricted input that it reads; use CL_MEM_READ_WRITE, or a second image or buffer";
    case BUNDLE_ERROR_MEMORY:
      return "a cl_mem is null, from another context, or not the kind of buffer or image that the kernel "
             "takes; "
             "check the arguments' order";
    case BUNDLE_ERROR_FAULT:
      return "the kernel reported a fault, and its results are wrong; launch it from Kiln to see the "
             "line";
    case CL_BUILD_PROGRAM_FAILURE:
      return "the driver could not build the kernel; bundle_build_log says why";
    case CL_INVALID_VALUE:
      return "a value is not valid; check for a null launcher, shape or pointer to a value";
    case CL_INVALID_COMMAND_QUEUE:
      return "the queue is not one of the launcher's device; make a launcher for each device";
    default:
      return "an OpenCL call failed; <CL/cl.h> names the code";
  }
}

/* These three do nothing after an error, so that a caller checks once. */
static void ask_device(cl_device_id device, cl_device_info key, size_t bytes, void* value,
                       cl_int* error) {
  if (*error == CL_SUCCESS) *error = clGetDeviceInfo(device, key, bytes, value, NULL);
}

static void ask_memory(cl_mem memory, cl_mem_info key, size_t bytes, void* value, cl_int* error) {
  if (*error == CL_SUCCESS) *error = clGetMemObjectInfo(memory, key, bytes, value, NULL);
}

/* Returns text to free, without the spaces that some drivers put around it. */
static char* ask_text(const bundle_launcher* self, cl_uint key, cl_int* error) {
  const int of_platform = key == CL_PLATFORM_NAME || key == CL_PLATFORM_VERSION;
  size_t bytes = 0, first = 0;
  char* text = NULL;
  if (*error != CL_SUCCESS) return NULL;
  *error = of_platform ? clGetPlatformInfo(self->platform, key, 0, NULL, &bytes)
                       : clGetDeviceInfo(self->device, key, 0, NULL, &bytes);
  if (*error != CL_SUCCESS) return NULL;
  text = calloc(bytes + 1, 1);
  if (text == NULL) {
    *error = CL_OUT_OF_HOST_MEMORY;
    return NULL;
  }
  *error = of_platform ? clGetPlatformInfo(self->platform, key, bytes, text, NULL)
                       : clGetDeviceInfo(self->device, key, bytes, text, NULL);
  while (bytes > 0 && strchr(" \t\r\n", text[bytes - 1]) != NULL) text[--bytes] = '\0';
  first = strspn(text, " \t\r\n");
  return memmove(text, text + first, bytes - first + 1);
}

/* Whether a text has a part, which is given in lower case, in any case. */
static int mentions(const char* text, const char* part) {
  for (; *text != '\0'; ++text) {
    size_t i = 0;
    while (part[i] != '\0' && (text[i] == part[i] || (part[i] != ' ' && text[i] == part[i] - 'a' + 'A')))
      ++i;
    if (part[i] == '\0') return 1;
  }
  return 0;
}

static int lists(const char* words, const char* word) {
  const size_t length = strlen(word);
  for (const char* at = strstr(words, word); at != NULL; at = strstr(at + 1, word)) {
    if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0')) return 1;
  }
  return 0;
}

/* 12 for "OpenCL 1.2 ...". */
static int version_in(const char* text) {
  return strlen(text) < 10 ? 10 : (text[7] - '0') * 10 + text[9] - '0';
}

static unsigned features_in(const char* extensions, int major_version) {
  const int is_intel = lists(extensions, "cl_intel_subgroups");
  unsigned features = 0;
  if (lists(extensions, "cl_khr_fp16")) features |= has_fp16;
  if (lists(extensions, "cl_khr_fp64")) features |= has_fp64;
  if (lists(extensions, "cles_khr_int64")) features |= has_int64;
  if (lists(extensions, "cl_khr_int64_base_atomics") &&
      lists(extensions, "cl_khr_int64_extended_atomics"))
    features |= has_int64_atomics;
  if (lists(extensions, "cl_khr_3d_image_writes")) features |= has_volume_writes;
  if (major_version < 2 || !(is_intel || lists(extensions, "cl_khr_subgroups"))) return features;
  if (is_intel || lists(extensions, "cl_khr_subgroup_shuffle")) features |= has_shuffles;
  if (lists(extensions, "cl_khr_subgroup_ballot")) features |= has_ballots;
  if (lists(extensions, "cl_intel_required_subgroup_size")) features |= has_subgroup_sizes;
  return features | has_subgroups;
}

struct device_texts {
  char *platform, *platform_version, *name, *version, *driver, *vendor, *profile, *extensions;
};

static cl_int describe_device(bundle_launcher* self, const struct device_texts* texts) {
  const cl_device_info nvidia_major = 0x4000, nvidia_minor = 0x4001;
  cl_device_id device = self->device;
  cl_device_type type = 0;
  cl_device_fp_config floats = 0;
  cl_bool images = CL_FALSE;
  cl_uint major = 0, minor = 0;
  cl_int error = CL_SUCCESS;
  if (version_in(texts->version) < 12 || version_in(texts->platform_version) < 12)
    return BUNDLE_ERROR_FEATURE;
  ask_device(device, CL_DEVICE_TYPE, sizeof type, &type, &error);
  ask_device(device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, &error);
  ask_device(device, CL_DEVICE_IMAGE_SUPPORT, sizeof images, &images, &error);
  ask_device(device, CL_DEVICE_ADDRESS_BITS, sizeof(cl_uint), &self->address_bits, &error);
  ask_device(device, CL_DEVICE_MAX_CONSTANT_ARGS, sizeof(cl_uint), &self->max_constants, &error);
  ask_device(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof(size_t), &self->max_group, &error);
  ask_device(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof self->max_sides, self->max_sides, &error);
  ask_device(device, CL_DEVICE_MAX_PARAMETER_SIZE, sizeof(size_t), &self->max_argument_bytes, &error);
  ask_device(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof(cl_ulong), &self->local_memory, &error);
  ask_device(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, sizeof(cl_ulong), &self->constant_memory,
             &error);
  /* Only NVIDIA's own compiler takes inline PTX. */
  if (lists(texts->extensions, "cl_nv_device_attribute_query") && mentions(texts->platform, "nvidia")) {
    ask_device(device, nvidia_major, sizeof major, &major, &error);
    ask_device(device, nvidia_minor, sizeof minor, &minor, &error);
  }
  self->compute_capability = 10 * major + minor;

  type &= ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT;
  if (type == CL_DEVICE_TYPE_CPU) self->kind = cpu_kind;
  if (type == CL_DEVICE_TYPE_GPU) self->kind = gpu_kind;
  if (type == CL_DEVICE_TYPE_ACCELERATOR) self->kind = accelerator_kind;
  if (mentions(texts->vendor, "amd") || mentions(texts->vendor, "advanced micro"))
    self->vendor = amd_vendor;
  if (mentions(texts->vendor, "intel")) self->vendor = intel_vendor;
  if (mentions(texts->vendor, "nvidia")) self->vendor = nvidia_vendor;

  self->major_version = version_in(texts->version) / 10;
  self->rounds_correctly = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  self->features = features_in(texts->extensions, self->major_version);
  if (images) self->features |= has_images;
  if (major != 0) self->features |= has_ptx;
  if (strcmp(texts->profile, "EMBEDDED_PROFILE") != 0) self->features |= has_int64;

  /* PoCL 7 repeats a load after a barrier, even if the memory has changed. Only this variable stops it.
   */
  self->reloads_after_barriers =
      strcmp(texts->platform, "Portable Computing Language") == 0 && strtol(texts->driver, NULL, 10) >= 7;
  if (self->reloads_after_barriers) set_default("POCL_PREGION_VALUE_REMAT", "0");
  return error;
}
)c",
R"c(
/* One platform compiles for all CPUs alike, while a GPU's vendor and generation decide what is fast. */
static enum match match_of(const bundle_launcher* self, const struct device_texts* texts,
                           const struct record* record) {
  const int is_related =
      self->kind == cpu_kind ||
      (record->vendor == self->vendor && record->compute_capability == self->compute_capability);
  if (strcmp(record->platform, texts->platform) != 0 || record->kind != self->kind || !is_related)
    return no_match;
  if (strcmp(record->device, texts->name) != 0) return related_device;
  return record->has_other_options || strcmp(record->driver, texts->driver) != 0 ? other_driver
                                                                                 : nearest_shape;
}

static cl_int make_states(bundle_launcher* self, const struct device_texts* texts) {
  for (const struct kernel* kernel = kernels; kernel->name != NULL; ++kernel) {
    struct kernel_state* state = &self->states[self->state_count];
    if (!make_mutex(&state->mutex)) return CL_OUT_OF_HOST_MEMORY;
    ++self->state_count;
    state->built = calloc(kernel->variant_count, sizeof *state->built);
    state->matches = calloc(kernel->record_count + 1, sizeof *state->matches);
    if (state->built == NULL || state->matches == NULL) return CL_OUT_OF_HOST_MEMORY;
    for (unsigned i = 0; i < kernel->record_count; ++i)
      state->matches[i] = match_of(self, texts, &kernel->records[i]);
  }
  return CL_SUCCESS;
}

cl_int bundle_create(cl_context context, cl_device_id device, bundle_launcher** launcher) {
  struct device_texts texts;
  bundle_launcher* self = NULL;
  cl_int error = CL_SUCCESS;
  if (launcher == NULL) return CL_INVALID_VALUE;
  *launcher = NULL;
  self = calloc(1, sizeof *self);
  if (self == NULL) return CL_OUT_OF_HOST_MEMORY;
  error = clRetainContext(context);
  if (error == CL_SUCCESS) self->context = context;
  self->device = device;
  ask_device(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &self->platform, &error);
  texts.platform = ask_text(self, CL_PLATFORM_NAME, &error);
  texts.platform_version = ask_text(self, CL_PLATFORM_VERSION, &error);
  texts.name = ask_text(self, CL_DEVICE_NAME, &error);
  texts.version = ask_text(self, CL_DEVICE_VERSION, &error);
  texts.driver = ask_text(self, CL_DRIVER_VERSION, &error);
  texts.vendor = ask_text(self, CL_DEVICE_VENDOR, &error);
  texts.profile = ask_text(self, CL_DEVICE_PROFILE, &error);
  texts.extensions = ask_text(self, CL_DEVICE_EXTENSIONS, &error);
  if (error == CL_SUCCESS) error = describe_device(self, &texts);
  if (error == CL_SUCCESS) error = make_states(self, &texts);
  free(texts.platform);
  free(texts.platform_version);
  free(texts.name);
  free(texts.version);
  free(texts.driver);
  free(texts.vendor);
  free(texts.profile);
  free(texts.extensions);
  if (error == CL_SUCCESS) {
    *launcher = self;
  } else {
    bundle_release(self);
  }
  return error;
}

void bundle_release(bundle_launcher* launcher) {
  if (launcher == NULL) return;
  for (size_t k = 0; k < launcher->state_count; ++k) {
    struct kernel_state* state = &launcher->states[k];
    for (unsigned i = 0; state->built != NULL && i < kernels[k].variant_count; ++i) {
      if (state->built[i].kernel != NULL) clReleaseKernel(state->built[i].kernel);
      free(state->built[i].log);
    }
    free(state->built);
    free(state->matches);
    end_mutex(&state->mutex);
  }
  if (launcher->context != NULL) clReleaseContext(launcher->context);
  free(launcher);
}

const char* bundle_build_log(bundle_launcher* launcher, const char* name) {
  const char* log = NULL;
  for (size_t k = 0; launcher != NULL && name != NULL && k < launcher->state_count; ++k) {
    if (strcmp(kernels[k].name, name) != 0) continue;
    lock_mutex(&launcher->states[k].mutex);
    log = launcher->states[k].log;
    unlock_mutex(&launcher->states[k].mutex);
  }
  return log != NULL ? log : "";
}

static cl_int check_needs(const bundle_launcher* self, const struct variant* variant) {
  /* On compute capability 9.0, declared arrays may exceed the local memory that the driver reports. */
  const cl_ulong local_memory = self->compute_capability == 90 ? 227 * 1024 : self->local_memory;
  cl_uint constants = 0;
  for (unsigned i = 0; i < variant->parameter_count; ++i)
    constants += variant->parameters[i].kind == constant_kind;
  if ((variant->features & ~self->features) != 0) return BUNDLE_ERROR_FEATURE;
  if (variant->local_bytes > local_memory || variant->argument_bytes > self->max_argument_bytes ||
      constants > self->max_constants)
    return BUNDLE_ERROR_LIMIT;
  return CL_SUCCESS;
}

/* Intel's compiler for GPUs may silently take fewer lanes than a kernel requires. */
static cl_int check_subgroup_size(const bundle_launcher* self, const struct variant* variant,
                                  cl_kernel kernel) {
  const cl_uint size_for_launch = 0x2033;
  void* address = clGetExtensionFunctionAddressForPlatform(self->platform, "clGetKernelSubGroupInfoKHR");
  cl_int(CL_API_CALL * ask)(cl_kernel, cl_device_id, cl_uint, size_t, const void*, size_t, void*,
                            size_t*);
  size_t lanes = 0;
  if (address == NULL) return BUNDLE_ERROR_FEATURE;
  memcpy(&ask, &address, sizeof ask);
  ask(kernel, self->device, size_for_launch, sizeof variant->local_size, variant->local_size,
      sizeof lanes, &lanes, NULL);
  return lanes == variant->subgroup_size ? CL_SUCCESS : BUNDLE_ERROR_FEATURE;
}

static int is_passing(cl_int error) {
  return error == CL_OUT_OF_HOST_MEMORY || error == CL_OUT_OF_RESOURCES;
}

static cl_int compile(const bundle_launcher* self, const struct variant* variant, struct built* built) {
  char options[128] = "-w";
  size_t bytes = 0;
  cl_int error = CL_SUCCESS;
  cl_program program =
      clCreateProgramWithSource(self->context, variant->line_count, variant->lines, NULL, &error);
  if (error != CL_SUCCESS) return error;
  if (variant->features & has_subgroups)
    strcat(options, self->major_version >= 3 ? " -cl-std=CL3.0" : " -cl-std=CL2.0");
  if (variant->math == fast_math) strcat(options, " -cl-fast-relaxed-math");
  if (variant->math == strict_math && self->rounds_correctly)
    strcat(options, " -cl-fp32-correctly-rounded-divide-sqrt");
  /* This keeps the driver's cache from serving what it compiled without the remedy. */
  if (self->reloads_after_barriers) strcat(options, " -DKILN_KEEPS_LOADS");
  error = clBuildProgram(program, 1, &self->device, options, NULL, NULL);
  if (error == CL_SUCCESS) {
    built->kernel = clCreateKernel(program, variant->entry, &error);
  } else if (!is_passing(error) && clGetProgramBuildInfo(program, self->device, CL_PROGRAM_BUILD_LOG, 0,
                                                         NULL, &bytes) == CL_SUCCESS) {
    built->log = calloc(bytes + 1, 1);
    if (built->log != NULL)
      clGetProgramBuildInfo(program, self->device, CL_PROGRAM_BUILD_LOG, bytes, built->log, NULL);
  }
  clReleaseProgram(program);
  return error;
}

/* Builds a variant once. A failure is remembered, unless it was for lack of memory. */
static cl_int prepare(const bundle_launcher* self, struct kernel_state* state,
                      const struct variant* variant, struct built* built) {
  cl_int error = built->error;
  if (built->kernel != NULL || error != CL_SUCCESS) return error;
  error = check_needs(self, variant);
  if (error == CL_SUCCESS) error = compile(self, variant, built);
  if (error == CL_SUCCESS && variant->subgroup_size != 0)
    error = check_subgroup_size(self, variant, built->kernel);
  if (error != CL_SUCCESS && built->kernel != NULL) {
    clReleaseKernel(built->kernel);
    built->kernel = NULL;
  }
  if (built->log != NULL) state->log = built->log;
  if (!is_passing(error)) built->error = error;
  return error;
}
)c"
