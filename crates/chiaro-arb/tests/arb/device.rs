//! Draws one point to one pixel with Vulkan. What it makes lives until the device is destroyed.
#![expect(unsafe_code, reason = "Vulkan is a foreign library")]

use ash::vk;

const RGBA: vk::Format = vk::Format::R32G32B32A32_SFLOAT;

pub enum Descriptor {
    Uniforms(Vec<f32>),
    /// Two by two RGBA texels, then a level of one. A shadow texture keeps the red ones, and passes on "less".
    Texture {
        texels: Vec<f32>,
        is_shadow: bool,
    },
}

pub struct Stage {
    pub words: Vec<u32>,
    /// With their bindings, in the stage's own set.
    pub descriptors: Vec<(u32, Descriptor)>,
}

pub struct Device {
    device: ash::Device,
    _library: ash::Entry,
}

impl Device {
    pub fn open() -> Device {
        let path = std::env::var_os("CHIARO_VULKAN_LIBRARY").expect("CHIARO_VULKAN_LIBRARY names the Vulkan loader");
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let mut features = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
        // SAFETY: the path is the Vulkan loader's, and it stays loaded as long as the device.
        unsafe {
            let library = ash::Entry::load_from(path).unwrap();
            let instance = library
                .create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)
                .unwrap();
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
            let device =
                instance.create_device(instance.enumerate_physical_devices().unwrap()[0], &info, None).unwrap();
            Device { device, _library: library }
        }
    }

    /// Lavapipe has one type of memory, which the host can see.
    fn memory(&self, needs: vk::MemoryRequirements) -> vk::DeviceMemory {
        // SAFETY: the size comes from the driver.
        unsafe {
            self.device.allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(needs.size), None).unwrap()
        }
    }

    /// A buffer for any use, and its contents.
    fn buffer(&self, contents: &[f32]) -> (vk::Buffer, *mut f32) {
        type Usage = vk::BufferUsageFlags;
        let usage = Usage::UNIFORM_BUFFER | Usage::VERTEX_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(size_of_val(contents) as u64).usage(usage);
        // SAFETY: the mapping is at least as long as `contents`.
        unsafe {
            let buffer = self.device.create_buffer(&info, None).unwrap();
            let memory = self.memory(self.device.get_buffer_memory_requirements(buffer));
            self.device.bind_buffer_memory(buffer, memory, 0).unwrap();
            let mapped = self.device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).unwrap().cast::<f32>();
            mapped.copy_from(contents.as_ptr(), contents.len());
            (buffer, mapped)
        }
    }

    /// A square of 1 or 2 texels a side, with as many levels, in the general layout.
    fn image(&self, commands: vk::CommandBuffer, format: vk::Format, side: u32) -> (vk::Image, vk::ImageView) {
        type Usage = vk::ImageUsageFlags;
        let usage = if side == 1 {
            Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC
        } else {
            Usage::SAMPLED | Usage::TRANSFER_DST
        };
        let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(format).usage(usage);
        let info = info.extent(square(side)).mip_levels(side).array_layers(1).samples(vk::SampleCountFlags::TYPE_1);
        let range = vk::ImageSubresourceRange::default().aspect_mask(aspect(format)).level_count(side).layer_count(1);
        let view = vk::ImageViewCreateInfo::default().view_type(vk::ImageViewType::TYPE_2D).format(format);
        let barrier = vk::ImageMemoryBarrier::default().new_layout(vk::ImageLayout::GENERAL).subresource_range(range);
        // SAFETY: the image is bound before it is used.
        unsafe {
            let image = self.device.create_image(&info, None).unwrap();
            self.device
                .bind_image_memory(image, self.memory(self.device.get_image_memory_requirements(image)), 0)
                .unwrap();
            self.barrier(commands, &[barrier.image(image)]);
            (image, self.device.create_image_view(&view.image(image).subresource_range(range), None).unwrap())
        }
    }

    fn barrier(&self, commands: vk::CommandBuffer, images: &[vk::ImageMemoryBarrier<'_>]) {
        let (all, access) =
            (vk::PipelineStageFlags::ALL_COMMANDS, vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let memory = [vk::MemoryBarrier::default().src_access_mask(access).dst_access_mask(access)];
        // SAFETY: the command buffer is being recorded.
        unsafe { self.device.cmd_pipeline_barrier(commands, all, all, Default::default(), &memory, &[], images) }
    }

    fn texture(&self, commands: vk::CommandBuffer, texels: &[f32], is_shadow: bool) -> vk::DescriptorImageInfo {
        let (format, channels) = if is_shadow { (vk::Format::D32_SFLOAT, 1) } else { (RGBA, 4) };
        let staged: Vec<f32> = texels.chunks(4).flat_map(|texel| &texel[..channels]).copied().collect();
        let ((image, view), layout) = (self.image(commands, format, 2), vk::ImageLayout::GENERAL);
        let levels = [0, 1]
            .map(|level| region(format, level, 2 - level).buffer_offset((16 * channels) as u64 * u64::from(level)));
        let sampler =
            vk::SamplerCreateInfo::default().max_lod(1.0).compare_enable(is_shadow).compare_op(vk::CompareOp::LESS);
        // SAFETY: the buffer holds both levels.
        unsafe {
            self.device.cmd_copy_buffer_to_image(commands, self.buffer(&staged).0, image, layout, &levels);
            let sampler = self.device.create_sampler(&sampler, None).unwrap();
            vk::DescriptorImageInfo { sampler, image_view: view, image_layout: layout }
        }
    }

    fn descriptor_set(
        &self,
        commands: vk::CommandBuffer,
        stage: &Stage,
    ) -> (vk::DescriptorSetLayout, vk::DescriptorSet) {
        let kinds = [vk::DescriptorType::UNIFORM_BUFFER, vk::DescriptorType::COMBINED_IMAGE_SAMPLER];
        let kind = |descriptor: &Descriptor| kinds[usize::from(matches!(descriptor, Descriptor::Texture { .. }))];
        let any = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(vk::ShaderStageFlags::ALL);
        let bindings: Vec<_> =
            stage.descriptors.iter().map(|(at, it)| any.binding(*at).descriptor_type(kind(it))).collect();
        let sizes = kinds.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 4 });
        let (device, pool) = (&self.device, vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes));
        // SAFETY: each write matches its binding.
        unsafe {
            let layout = device
                .create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings), None);
            let (layouts, pool) = ([layout.unwrap()], device.create_descriptor_pool(&pool, None).unwrap());
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
            let set = device.allocate_descriptor_sets(&info).unwrap()[0];
            for (binding, descriptor) in &stage.descriptors {
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .dst_binding(*binding)
                    .descriptor_type(kind(descriptor));
                match descriptor {
                    Descriptor::Uniforms(floats) => {
                        let buffer =
                            vk::DescriptorBufferInfo::default().buffer(self.buffer(floats).0).range(vk::WHOLE_SIZE);
                        device.update_descriptor_sets(&[write.buffer_info(&[buffer])], &[]);
                    }
                    Descriptor::Texture { texels, is_shadow } => {
                        device.update_descriptor_sets(
                            &[write.image_info(&[self.texture(commands, texels, *is_shadow)])],
                            &[],
                        );
                    }
                }
            }
            (layouts[0], set)
        }
    }

    fn pipeline(&self, stages: &[Stage; 2], layout: vk::PipelineLayout) -> vk::Pipeline {
        let shaders = [(&stages[0], vk::ShaderStageFlags::VERTEX), (&stages[1], vk::ShaderStageFlags::FRAGMENT)].map(
            |(stage, kind)| {
                // SAFETY: the words are SPIR-V.
                let module = unsafe {
                    self.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&stage.words), None)
                };
                vk::PipelineShaderStageCreateInfo::default().stage(kind).module(module.unwrap()).name(c"main")
            },
        );
        let (buffers, attributes) =
            ([Default::default()], [vk::VertexInputAttributeDescription::default().location(3).format(RGBA)]);
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let points = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::POINT_LIST);
        let (viewports, scissors) = ([vk::Viewport::default().width(1.0).height(1.0).max_depth(1.0)], [PIXEL]);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let targets =
            [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
        let mut rendering = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[RGBA]);
        let info = vk::GraphicsPipelineCreateInfo::default().stages(&shaders).layout(layout).push_next(&mut rendering);
        let info = info.vertex_input_state(&input).input_assembly_state(&points).viewport_state(&viewport);
        let info = info.rasterization_state(&raster).multisample_state(&samples).color_blend_state(&blend);
        // SAFETY: everything that `info` points to is alive.
        unsafe { self.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None).unwrap()[0] }
    }

    /// The pixel's colour. `attribute` is the vertex's, at location 3.
    pub fn draw(&self, stages: &[Stage; 2], attribute: &[f32]) -> [f32; 4] {
        let (device, graphics, general) = (&self.device, vk::PipelineBindPoint::GRAPHICS, vk::ImageLayout::GENERAL);
        // SAFETY: the queue is idle before the pixel is read.
        unsafe {
            let pool = device.create_command_pool(&Default::default(), None).unwrap();
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info).unwrap()[0];
            device.begin_command_buffer(commands, &Default::default()).unwrap();
            let sets = stages.each_ref().map(|stage| self.descriptor_set(commands, stage));
            let layout = device
                .create_pipeline_layout(
                    &vk::PipelineLayoutCreateInfo::default().set_layouts(&sets.map(|it| it.0)),
                    None,
                )
                .unwrap();
            let ((target, view), (readback, pixel)) = (self.image(commands, RGBA, 1), self.buffer(&[f32::NAN; 4]));
            let attachments = [vk::RenderingAttachmentInfo::default()
                .image_view(view)
                .image_layout(general)
                .load_op(vk::AttachmentLoadOp::CLEAR)];
            device.cmd_begin_rendering(
                commands,
                &vk::RenderingInfo::default().render_area(PIXEL).layer_count(1).color_attachments(&attachments),
            );
            device.cmd_bind_pipeline(commands, graphics, self.pipeline(stages, layout));
            device.cmd_bind_descriptor_sets(commands, graphics, layout, 0, &sets.map(|it| it.1), &[]);
            device.cmd_bind_vertex_buffers(commands, 0, &[self.buffer(attribute).0], &[0]);
            device.cmd_draw(commands, 1, 1, 0, 0);
            device.cmd_end_rendering(commands);
            self.barrier(commands, &[]);
            device.cmd_copy_image_to_buffer(commands, target, general, readback, &[region(RGBA, 0, 1)]);
            device.end_command_buffer(commands).unwrap();
            let queue = device.get_device_queue(0, 0);
            device
                .queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&[commands])], vk::Fence::null())
                .unwrap();
            device.queue_wait_idle(queue).unwrap();
            pixel.cast::<[f32; 4]>().read()
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every draw has finished.
        unsafe { self.device.destroy_device(None) }
    }
}

const PIXEL: vk::Rect2D =
    vk::Rect2D { offset: vk::Offset2D { x: 0, y: 0 }, extent: vk::Extent2D { width: 1, height: 1 } };

fn square(side: u32) -> vk::Extent3D {
    vk::Extent3D { width: side, height: side, depth: 1 }
}

fn aspect(format: vk::Format) -> vk::ImageAspectFlags {
    if format == RGBA { vk::ImageAspectFlags::COLOR } else { vk::ImageAspectFlags::DEPTH }
}

fn region(format: vk::Format, level: u32, side: u32) -> vk::BufferImageCopy {
    let layers = vk::ImageSubresourceLayers::default().aspect_mask(aspect(format)).mip_level(level).layer_count(1);
    vk::BufferImageCopy::default().image_subresource(layers).image_extent(square(side))
}
