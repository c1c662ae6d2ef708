//! The one list of OpenCL's entry points.
//!
//! Each has the version of its exported symbol, its name and its parameters. `a: A => b: B` are two C parameters that
//! an implementation receives as one. A section stands for the trailing parameters that its calls share. `#[extension]`
//! marks calls that an implementation need not have, `#[newer]` those that the bindings' table lacks, and `#[named]`
//! those that are in no loader's table, which programs ask for by name.
//! The compiler checks each signature against the dispatch table's.

/// Calls the macro `$then` with `($context)` and then, for each entry point,
/// `[extension?] "1.2" name((a: A) (b: B, c: C)) [errcode_ret?] -> Returned;`.
#[macro_export]
macro_rules! entry_points {
    ($($then:ident)::+, $($context:tt)*) => { $crate::spell_out_sections! { $($then)::+, ($($context)*)
        // These return a status.
        actions {
            "1.0" clGetPlatformIDs(capacity: cl_uint => platforms: *mut cl_platform_id, count: *mut cl_uint);
            "1.0" clGetDeviceIDs(platform: cl_platform_id, kind: cl_device_type,
                capacity: cl_uint => devices: *mut cl_device_id, count: *mut cl_uint);
            "1.2" clCreateSubDevices(device: cl_device_id, properties: *const cl_device_partition_property,
                capacity: cl_uint => devices: *mut cl_device_id, count: *mut cl_uint);
            "1.2" clRetainDevice(device: cl_device_id);
            "1.2" clReleaseDevice(device: cl_device_id);
            "2.1" clGetDeviceAndHostTimer(device: cl_device_id, device_time: *mut cl_ulong, host_time: *mut cl_ulong);
            "2.1" clGetHostTimer(device: cl_device_id, host_time: *mut cl_ulong);
            "1.0" clRetainContext(context: cl_context);
            "1.0" clReleaseContext(context: cl_context);
            "3.0" clSetContextDestructorCallback(context: cl_context, notify: ObjectCallback, data: *mut c_void);
            "1.0" clRetainCommandQueue(queue: cl_command_queue);
            "1.0" clReleaseCommandQueue(queue: cl_command_queue);
            "1.0" clSetCommandQueueProperty(queue: cl_command_queue, properties: cl_command_queue_properties,
                enable: cl_bool, old: *mut cl_command_queue_properties);
            "2.1" clSetDefaultDeviceCommandQueue(context: cl_context, device: cl_device_id, queue: cl_command_queue);
            "1.0" clFlush(queue: cl_command_queue);
            "1.0" clFinish(queue: cl_command_queue);
            "1.0" clEnqueueMarker(queue: cl_command_queue, event: *mut cl_event);
            "1.0" clEnqueueBarrier(queue: cl_command_queue);
            "1.0" clEnqueueWaitForEvents(queue: cl_command_queue, count: cl_uint => events: *const cl_event);
            "1.0" clRetainMemObject(memory: cl_mem);
            "1.0" clReleaseMemObject(memory: cl_mem);
            "1.1" clSetMemObjectDestructorCallback(memory: cl_mem, notify: ObjectCallback, data: *mut c_void);
            "1.0" clGetSupportedImageFormats(context: cl_context, flags: cl_mem_flags, kind: cl_mem_object_type,
                capacity: cl_uint => formats: *mut cl_image_format, count: *mut cl_uint);
            "1.0" clRetainSampler(sampler: cl_sampler);
            "1.0" clReleaseSampler(sampler: cl_sampler);
            "1.0" clRetainProgram(program: cl_program);
            "1.0" clReleaseProgram(program: cl_program);
            "1.0" clBuildProgram(program: cl_program, count: cl_uint => devices: *const cl_device_id,
                options: *const c_char, notify: ObjectCallback, data: *mut c_void);
            "1.2" clCompileProgram(program: cl_program, count: cl_uint => devices: *const cl_device_id,
                options: *const c_char, header_count: cl_uint => headers: *const cl_program,
                header_names: *mut *const c_char, notify: ObjectCallback, data: *mut c_void);
            "2.2" clSetProgramReleaseCallback(program: cl_program, notify: ObjectCallback, data: *mut c_void);
            "2.2" clSetProgramSpecializationConstant(program: cl_program, id: cl_uint,
                size: usize => value: *const c_void);
            "1.0" clUnloadCompiler();
            "1.2" clUnloadPlatformCompiler(platform: cl_platform_id);
            "1.0" clCreateKernelsInProgram(program: cl_program, capacity: cl_uint => kernels: *mut cl_kernel,
                count: *mut cl_uint);
            "1.0" clRetainKernel(kernel: cl_kernel);
            "1.0" clReleaseKernel(kernel: cl_kernel);
            "1.0" clSetKernelArg(kernel: cl_kernel, index: cl_uint, size: usize => value: *const c_void);
            "2.0" clSetKernelArgSVMPointer(kernel: cl_kernel, index: cl_uint, pointer: *const c_void);
            "2.0" clSetKernelExecInfo(kernel: cl_kernel, name: cl_kernel_exec_info,
                size: usize => value: *const c_void);
            #[newer] "3.1" clGetKernelSuggestedLocalWorkSize(queue: cl_command_queue, kernel: cl_kernel,
                dimensions: cl_uint => offset: *const usize => global: *const usize, suggested: *mut usize);
            #[named] "1.0" clGetKernelSuggestedLocalWorkSizeKHR(queue: cl_command_queue, kernel: cl_kernel,
                dimensions: cl_uint => offset: *const usize => global: *const usize, suggested: *mut usize);
            #[named] "1.0" clSetKernelArgMemPointerINTEL(kernel: cl_kernel, index: cl_uint, pointer: *const c_void);
            #[named] "1.0" clMemFreeINTEL(context: cl_context, pointer: *mut c_void);
            #[named] "1.0" clMemBlockingFreeINTEL(context: cl_context, pointer: *mut c_void);
            "1.0" clWaitForEvents(count: cl_uint => events: *const cl_event);
            "1.0" clRetainEvent(event: cl_event);
            "1.0" clReleaseEvent(event: cl_event);
            "1.1" clSetUserEventStatus(event: cl_event, status: cl_int);
            "1.1" clSetEventCallback(event: cl_event, status: cl_int, notify: EventCallback, data: *mut c_void);
            "1.0" clGetGLObjectInfo(memory: cl_mem, kind: *mut cl_gl_object_type, name: *mut cl_GLuint);
            #[extension] "1.1" clCreateSubDevicesEXT(device: cl_device_id,
                properties: *const cl_device_partition_property_ext,
                capacity: cl_uint => devices: *mut cl_device_id, count: *mut cl_uint);
            #[extension] "1.1" clRetainDeviceEXT(device: cl_device_id);
            #[extension] "1.1" clReleaseDeviceEXT(device: cl_device_id);
        }
        // These end with the size and address of the answer, and where to put its real size.
        queries {
            "1.0" clGetPlatformInfo(platform: cl_platform_id, name: cl_platform_info);
            "1.0" clGetDeviceInfo(device: cl_device_id, name: cl_device_info);
            "1.0" clGetContextInfo(context: cl_context, name: cl_context_info);
            "1.0" clGetCommandQueueInfo(queue: cl_command_queue, name: cl_command_queue_info);
            "1.0" clGetMemObjectInfo(memory: cl_mem, name: cl_mem_info);
            "1.0" clGetImageInfo(image: cl_mem, name: cl_image_info);
            "2.0" clGetPipeInfo(pipe: cl_mem, name: cl_pipe_info);
            "1.0" clGetSamplerInfo(sampler: cl_sampler, name: cl_sampler_info);
            "1.0" clGetProgramInfo(program: cl_program, name: cl_program_info);
            "1.0" clGetProgramBuildInfo(program: cl_program, device: cl_device_id, name: cl_program_build_info);
            "1.0" clGetKernelInfo(kernel: cl_kernel, name: cl_kernel_info);
            "1.2" clGetKernelArgInfo(kernel: cl_kernel, index: cl_uint, name: cl_kernel_arg_info);
            "1.0" clGetKernelWorkGroupInfo(kernel: cl_kernel, device: cl_device_id, name: cl_kernel_work_group_info);
            "2.1" clGetKernelSubGroupInfo(kernel: cl_kernel, device: cl_device_id, name: cl_kernel_sub_group_info,
                input_size: usize => input: *const c_void);
            "1.0" clGetEventInfo(event: cl_event, name: cl_event_info);
            "1.0" clGetEventProfilingInfo(event: cl_event, name: cl_profiling_info);
            "2.0" clGetKernelSubGroupInfoKHR(kernel: cl_kernel, device: cl_device_id,
                name: cl_kernel_sub_group_info, input_size: usize => input: *const c_void);
            #[named] "1.0" clGetMemAllocInfoINTEL(context: cl_context, pointer: *const c_void, name: cl_uint);
            "1.0" clGetGLTextureInfo(memory: cl_mem, name: cl_gl_texture_info);
            "1.0" clGetGLContextInfoKHR(properties: *const cl_context_properties,
                name: cl_gl_context_info);
        }
        // These start with a queue, and end with a wait list and where to put the command's event.
        commands {
            "1.0" clEnqueueReadBuffer(buffer: cl_mem, blocking: cl_bool, offset: usize, size: usize, host: *mut c_void);
            "1.0" clEnqueueWriteBuffer(buffer: cl_mem, blocking: cl_bool, offset: usize, size: usize,
                host: *const c_void);
            "1.0" clEnqueueCopyBuffer(source: cl_mem, target: cl_mem, source_offset: usize, target_offset: usize,
                size: usize);
            "1.1" clEnqueueReadBufferRect(buffer: cl_mem, blocking: cl_bool,
                origin: *const usize => host_origin: *const usize => region: *const usize
                    => row_pitch: usize => slice_pitch: usize => host_row_pitch: usize => host_slice_pitch: usize,
                host: *mut c_void);
            "1.1" clEnqueueWriteBufferRect(buffer: cl_mem, blocking: cl_bool,
                origin: *const usize => host_origin: *const usize => region: *const usize
                    => row_pitch: usize => slice_pitch: usize => host_row_pitch: usize => host_slice_pitch: usize,
                host: *const c_void);
            "1.1" clEnqueueCopyBufferRect(source: cl_mem, target: cl_mem,
                origin: *const usize => target_origin: *const usize => region: *const usize
                    => row_pitch: usize => slice_pitch: usize => target_row_pitch: usize => target_slice_pitch: usize);
            "1.2" clEnqueueFillBuffer(buffer: cl_mem, pattern: *const c_void => pattern_size: usize, offset: usize,
                size: usize);
            "1.0" clEnqueueReadImage(image: cl_mem, blocking: cl_bool, origin: *const usize => region: *const usize,
                row_pitch: usize => slice_pitch: usize, host: *mut c_void);
            "1.0" clEnqueueWriteImage(image: cl_mem, blocking: cl_bool, origin: *const usize => region: *const usize,
                row_pitch: usize => slice_pitch: usize, host: *const c_void);
            "1.0" clEnqueueCopyImage(source: cl_mem, target: cl_mem, source_origin: *const usize,
                target_origin: *const usize, region: *const usize);
            "1.0" clEnqueueCopyImageToBuffer(image: cl_mem, buffer: cl_mem,
                origin: *const usize => region: *const usize, offset: usize);
            "1.0" clEnqueueCopyBufferToImage(buffer: cl_mem, image: cl_mem, offset: usize,
                origin: *const usize => region: *const usize);
            "1.2" clEnqueueFillImage(image: cl_mem, color: *const c_void, origin: *const usize => region: *const usize);
            "1.0" clEnqueueUnmapMemObject(memory: cl_mem, pointer: *mut c_void);
            "1.2" clEnqueueMigrateMemObjects(count: cl_uint => objects: *const cl_mem, flags: cl_mem_migration_flags);
            "1.0" clEnqueueNDRangeKernel(kernel: cl_kernel,
                dimensions: cl_uint => offset: *const usize => global: *const usize => local: *const usize);
            "1.0" clEnqueueTask(kernel: cl_kernel);
            "1.0" clEnqueueNativeKernel(function: NativeKernel, arguments: *mut c_void => size: usize,
                count: cl_uint => objects: *const cl_mem, places: *mut *const c_void);
            "1.2" clEnqueueMarkerWithWaitList();
            "1.2" clEnqueueBarrierWithWaitList();
            "2.0" clEnqueueSVMFree(count: cl_uint => pointers: *mut *mut c_void, free: SvmFreeCallback,
                data: *mut c_void);
            "2.0" clEnqueueSVMMemcpy(blocking: cl_bool, target: *mut c_void, source: *const c_void, size: usize);
            "2.0" clEnqueueSVMMemFill(pointer: *mut c_void, pattern: *const c_void => pattern_size: usize, size: usize);
            "2.0" clEnqueueSVMMap(blocking: cl_bool, flags: cl_map_flags, pointer: *mut c_void, size: usize);
            "2.0" clEnqueueSVMUnmap(pointer: *mut c_void);
            "2.1" clEnqueueSVMMigrateMem(count: cl_uint => pointers: *mut *const c_void, sizes: *const usize,
                flags: cl_mem_migration_flags);
            #[named] "1.0" clEnqueueMemcpyINTEL(blocking: cl_bool, target: *mut c_void, source: *const c_void,
                size: usize);
            #[named] "1.0" clEnqueueMemFillINTEL(pointer: *mut c_void, pattern: *const c_void => pattern_size: usize,
                size: usize);
            #[named] "1.0" clEnqueueMemsetINTEL(pointer: *mut c_void, value: cl_int, size: usize);
            #[named] "1.0" clEnqueueMigrateMemINTEL(pointer: *const c_void, size: usize, flags: cl_mem_migration_flags);
            #[named] "1.0" clEnqueueMemAdviseINTEL(pointer: *const c_void, size: usize, advice: cl_uint);
            "1.0" clEnqueueAcquireGLObjects(count: cl_uint => objects: *const cl_mem);
            "1.0" clEnqueueReleaseGLObjects(count: cl_uint => objects: *const cl_mem);
            #[extension] "1.0" clEnqueueAcquireEGLObjectsKHR(count: cl_uint => objects: *const cl_mem);
            #[extension] "1.0" clEnqueueReleaseEGLObjectsKHR(count: cl_uint => objects: *const cl_mem);
        }
        // These return a handle or a pointer, and end with where to put the status.
        creations {
            "1.0" clCreateContext(properties: *const cl_context_properties,
                count: cl_uint => devices: *const cl_device_id, notify: ContextNotify, data: *mut c_void);
            "1.0" clCreateContextFromType(properties: *const cl_context_properties, kind: cl_device_type,
                notify: ContextNotify, data: *mut c_void);
            "1.0" clCreateCommandQueue(context: cl_context, device: cl_device_id,
                properties: cl_command_queue_properties);
            "2.0" clCreateCommandQueueWithProperties(context: cl_context, device: cl_device_id,
                properties: *const cl_queue_properties);
            "1.0" clCreateBuffer(context: cl_context, flags: cl_mem_flags, size: usize, host: *mut c_void);
            "3.0" clCreateBufferWithProperties(context: cl_context, properties: *const cl_mem_properties,
                flags: cl_mem_flags, size: usize, host: *mut c_void);
            "1.1" clCreateSubBuffer(buffer: cl_mem, flags: cl_mem_flags, kind: cl_buffer_create_type,
                info: *const c_void);
            "1.2" clCreateImage(context: cl_context, flags: cl_mem_flags, format: *const cl_image_format,
                description: *const cl_image_desc, host: *mut c_void);
            "3.0" clCreateImageWithProperties(context: cl_context, properties: *const cl_mem_properties,
                flags: cl_mem_flags, format: *const cl_image_format, description: *const cl_image_desc,
                host: *mut c_void);
            "1.0" clCreateImage2D(context: cl_context, flags: cl_mem_flags, format: *const cl_image_format,
                width: usize => height: usize, row_pitch: usize, host: *mut c_void);
            "1.0" clCreateImage3D(context: cl_context, flags: cl_mem_flags, format: *const cl_image_format,
                width: usize => height: usize => depth: usize, row_pitch: usize => slice_pitch: usize,
                host: *mut c_void);
            "2.0" clCreatePipe(context: cl_context, flags: cl_mem_flags, packet_size: cl_uint, packets: cl_uint,
                properties: *const cl_pipe_properties);
            "1.0" clEnqueueMapBuffer(queue: cl_command_queue, buffer: cl_mem, blocking: cl_bool, flags: cl_map_flags,
                offset: usize, size: usize, count: cl_uint => wait_list: *const cl_event => event: *mut cl_event);
            "1.0" clEnqueueMapImage(queue: cl_command_queue, image: cl_mem, blocking: cl_bool, flags: cl_map_flags,
                origin: *const usize => region: *const usize, row_pitch: *mut usize => slice_pitch: *mut usize,
                count: cl_uint => wait_list: *const cl_event => event: *mut cl_event);
            "1.0" clCreateSampler(context: cl_context, normalized: cl_bool, addressing: cl_addressing_mode,
                filter: cl_filter_mode);
            "2.0" clCreateSamplerWithProperties(context: cl_context, properties: *const cl_sampler_properties);
            "1.0" clCreateProgramWithSource(context: cl_context, count: cl_uint => strings: *mut *const c_char,
                lengths: *const usize);
            "1.0" clCreateProgramWithBinary(context: cl_context, count: cl_uint => devices: *const cl_device_id,
                lengths: *const usize, binaries: *mut *const u8, statuses: *mut cl_int);
            "1.2" clCreateProgramWithBuiltInKernels(context: cl_context,
                count: cl_uint => devices: *const cl_device_id, names: *const c_char);
            "2.1" clCreateProgramWithIL(context: cl_context, code: *const c_void => size: usize);
            "1.2" clLinkProgram(context: cl_context, count: cl_uint => devices: *const cl_device_id,
                options: *const c_char, input_count: cl_uint => inputs: *const cl_program, notify: ObjectCallback,
                data: *mut c_void);
            "1.0" clCreateKernel(program: cl_program, name: *const c_char);
            "2.1" clCloneKernel(kernel: cl_kernel);
            "1.1" clCreateUserEvent(context: cl_context);
            #[named] "1.0" clCreateProgramWithILKHR(context: cl_context, il: *const c_void => size: usize);
            #[named] "1.0" clCreateBufferWithPropertiesINTEL(context: cl_context, properties: *const cl_mem_properties,
                flags: cl_mem_flags, size: usize, host: *mut c_void);
            #[named] "1.0" clHostMemAllocINTEL(context: cl_context, properties: *const cl_mem_properties, size: usize,
                alignment: cl_uint);
            #[named] "1.0" clDeviceMemAllocINTEL(context: cl_context, device: cl_device_id,
                properties: *const cl_mem_properties, size: usize, alignment: cl_uint);
            #[named] "1.0" clSharedMemAllocINTEL(context: cl_context, device: cl_device_id,
                properties: *const cl_mem_properties, size: usize, alignment: cl_uint);
            "1.0" clCreateFromGLBuffer(context: cl_context, flags: cl_mem_flags, buffer: cl_GLuint);
            "1.0" clCreateFromGLRenderbuffer(context: cl_context, flags: cl_mem_flags, buffer: cl_GLuint);
            "1.2" clCreateFromGLTexture(context: cl_context, flags: cl_mem_flags, target: cl_GLenum,
                level: cl_GLint, texture: cl_GLuint);
            "1.0" clCreateFromGLTexture2D(context: cl_context, flags: cl_mem_flags, target: cl_GLenum,
                level: cl_GLint, texture: cl_GLuint);
            "1.0" clCreateFromGLTexture3D(context: cl_context, flags: cl_mem_flags, target: cl_GLenum,
                level: cl_GLint, texture: cl_GLuint);
            "1.1" clCreateEventFromGLsyncKHR(context: cl_context, sync: cl_GLsync);
            #[extension] "1.0" clCreateFromEGLImageKHR(context: cl_context, display: CLeglDisplayKHR,
                image: CLeglImageKHR, flags: cl_mem_flags, properties: *const cl_egl_image_properties_khr);
            #[extension] "1.0" clCreateEventFromEGLSyncKHR(context: cl_context, sync: CLeglSyncKHR,
                display: CLeglDisplayKHR);
        }
        // These give no status.
        others {
            "1.0" clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void;
            "1.2" clGetExtensionFunctionAddressForPlatform(platform: cl_platform_id,
                name: *const c_char) -> *mut c_void;
            "2.0" clSVMAlloc(context: cl_context, flags: cl_svm_mem_flags, size: usize,
                alignment: cl_uint) -> *mut c_void;
            "2.0" clSVMFree(context: cl_context, pointer: *mut c_void) -> ();
        }
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! spell_out_sections {
    ($($then:ident)::+, $context:tt
        actions { $($(#[$a_mark:ident])? $a_version:literal $action:ident($($($a:ident: $at:ty)=>+),*);)* }
        queries { $($(#[$q_mark:ident])? $q_version:literal $query:ident($($($q:ident: $qt:ty)=>+),*);)* }
        commands { $($(#[$c_mark:ident])? $c_version:literal $command:ident($($($c:ident: $ct:ty)=>+),*);)* }
        creations { $($(#[$n_mark:ident])? $n_version:literal $creation:ident($($($n:ident: $nt:ty)=>+),*);)* }
        others { $($o_version:literal $other:ident($($o:ident: $ot:ty),*) -> $returned:ty;)* }
    ) => {
        $($then)::+! { $context
            $([$($a_mark)?] $a_version $action($(($($a: $at),+))*) [] -> cl_int;)*
            $([$($q_mark)?] $q_version $query($(($($q: $qt),+))* (room: usize, answer: *mut c_void, size: *mut usize))
                [] -> cl_int;)*
            $([$($c_mark)?] $c_version $command((queue: cl_command_queue) $(($($c: $ct),+))*
                (waits: cl_uint, wait_list: *const cl_event, event: *mut cl_event)) [] -> cl_int;)*
            $([$($n_mark)?] $n_version $creation($(($($n: $nt),+))*) [status] -> *mut c_void;)*
            $([] $o_version $other($(($o: $ot))*) [] -> $returned;)*
        }
    };
}
